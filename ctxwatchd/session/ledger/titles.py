"""Names the present task in one line: of all that could name it, the words that the agent's work is most about."""

import re
from collections.abc import Iterator, Sequence
from operator import itemgetter

from ctxwatchd.session.ledger import cues
from ctxwatchd.session.ledger.messages import Message
from ctxwatchd.session.ledger.replies import KeptReply
from ctxwatchd.text.sentences import join, pieces, shorten
from ctxwatchd.text.terms import subject_of

TITLE_CHARS = 80

_READ_CHARS = 1_500
_MAX_SENTENCES = 6
_MESSAGES = 5
_REPLIES = 5
_TELLING_MENTIONS = 3  # a term that more replies hold says no more
_TELLING_TERMS = 5  # counting more would favour long titles over apt ones
_UNMENTIONED = 0.2  # what a term is worth before the agent has used it
# By how much a title counts for more or less: the agent's, the newest, each older message's, a later sentence.
_GIVEN, _NEWEST, _OLDER, _LATER = 2.0, 1.2, 0.7, 0.85
_FILLER = re.compile(
    r"(?i)^(?>(?:(?:ok(?:ay)?|alright|yes|yeah|no(?=[,.!])|now|so|well|hmm+|oh|ah+|also|and|but|then|great|good|thanks?"
    r"|thank you|next(?=[,:])|please|actually|wait|hey|hi|question)(?![\w-]|\.\w)[\s,.!:]*+"
    r"|(?:(?:can|could|would) (?:you|we)|let'?s|i(?:'d| would) like(?: you)? to|i (?:want|need)(?: you)? to|i think"
    r"|we (?:need to|should)|help me|(?:would you like|do you want|want) me to|shall i|should i) )+)"
)
_FOLDERS = re.compile(r"(?<![\w:/])(?>(?:~?/[^\s/]{1,80}+(?=/)){2,20})/")
_HEADING = re.compile(r"(?m)^#{1,2} (.++)")
_OPTION_NUMBER = re.compile(r"^\[?(?:\d{1,2}|[A-Z])(?:[)\]]| [|:]) ")
_IMAGE = re.compile(r"(?i)\.(?:png|jpe?g)\b|^\[image")


def best_title(given: str, said: list[Message], told: list[KeptReply], files: list[str], todo: str) -> str:
    """`given` is the agent's own title, and `todo` what its list says that it is doing."""
    typed = [message for message in said if message.occasion != "answer"]
    # A remark in mid-turn does not say what the turn is about.
    naming = [one for one in typed if one is typed[0] or one.picks_option or one.occasion not in ("aside", "refusal")]
    if not naming:
        return given
    telling = [one for one in naming if not one.thin or one.picks_option or "?" in one.context]
    candidates = [(given, _GIVEN)]
    for age, message in enumerate(reversed(telling[-_MESSAGES:])):
        share = _NEWEST * _OLDER**age
        candidates += ((title, share * (_LATER if number else 1)) for number, title in enumerate(titles_in(message)))
    if not naming[-1].names_a_subject:
        candidates.append((shorten(todo, TITLE_CHARS), _LATER))
    since = [reply for reply in told if reply.step > naming[-1].step]
    latest = [*since[:1], *since[1:][-_REPLIES:]] or told[-1:]  # the first reply often restates the request
    work = [text.lower() for text in (*(reply.text for reply in latest), " ".join(files))]
    weighed = {title: share * _weight(title, work) for title, share in sorted(candidates, key=itemgetter(1)) if title}
    return max(weighed, key=weighed.__getitem__, default=shorten(naming[0].text, TITLE_CHARS))


def titles_in(message: Message) -> Iterator[str]:
    """The parts of a message that could name it, the likeliest first."""
    text = message.text[:_READ_CHARS]
    if message.form == "document" and (heading := _HEADING.search(text)) and heading.start() < TITLE_CHARS:
        yield shorten(heading[1], TITLE_CHARS)
        return
    if message.thin:
        takes_up = message.picks_option or cues.ASSENT(text)
        text = _OPTION_NUMBER.sub("", message.context) if takes_up else ""
    parts = [_FILLER.sub("", _FOLDERS.sub("", part.strip("-*#+> \\"))) for part in pieces(text)]
    parts = [part for part in parts if part and part[0] != "(" and not _IMAGE.search(part)]
    if message.pasted and len(subject_of(text)) < _TELLING_TERMS // 2:
        parts = []
    for start, part in enumerate(parts[:_MAX_SENTENCES]):
        yield _fitted(parts[start:])
        if len(part) > TITLE_CHARS and (clause := _FILLER.sub("", part.partition(", ")[2])):
            yield shorten(clause, TITLE_CHARS)
    if message.pasted:
        yield shorten(_FOLDERS.sub("", message.pasted), TITLE_CHARS)


def _fitted(parts: list[str]) -> str:
    """As many whole sentences as fit, or else the start of the first."""
    title = shorten(parts[0], TITLE_CHARS)
    for part in parts[1:]:
        if len(longer := join(title, part)) > TITLE_CHARS:
            return title if len(title) > TITLE_CHARS // 3 else shorten(longer, TITLE_CHARS)
        title = longer
    return title


def _weight(title: str, work: Sequence[str]) -> float:
    weights = [
        (1 + is_name / 2)
        * (_UNMENTIONED + min(sum(term in text for text in work), _TELLING_MENTIONS) / _TELLING_MENTIONS)
        for term, is_name in subject_of(title).items()
    ]
    return sum(sorted(weights)[-_TELLING_TERMS:])
