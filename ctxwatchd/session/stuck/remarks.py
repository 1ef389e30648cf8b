"""Reads prose for doubt, for a theory of the cause, and for a failure set aside. English only."""

import re

from ctxwatchd.text.clean import clip, one_line

_READ_CHARS = 1_200  # doubt is voiced while working; long replies are reports
_SENTENCE_CHARS = 240
_ALTERNATIVE_CHARS = 100
_MAX_ALTERNATIVES = 4

_DOUBT_HINTS = (
    *("t sure", "ly sure", "% sure", "te sure", "unsure"),
    *("t certain", "ly certain", "uncertain", "unclear", "not clear"),
    *("guess", "was wrong", "mistaken", "be either", "second thought", "different approach", "step back", "reconsider"),
    *("t know ", "cratch that"),
    *("ly, wait", "e revert", "o back to", "ll assume", "t verify"),
)
_DOUBT = re.compile(
    r"\b(?:(?:i'm|i am|am still|i'm still) (?:not (?:\w{1,12} |100% )?(?:sure|certain)|unsure|uncertain)"
    r"|not (?:\w{1,12} )?sure (?:if|whether|which|why|what|how|about)|(?:it's|it is) (?:still )?(?:unclear|not clear) "
    r"|i don't know (?:if|whether|which|why|what|how)|my (?:best )?guess|i(?:'m| am) guessing|i(?:'ll| will|'d)? guess"
    r"|i was (?:wrong|mistaken)|my (?:\w{1,12} )?(?:assumption|approach|theory|diagnosis) was wrong|on second thought"
    r"|scratch that|let me (?:reconsider|(?:take a )?step back)|(?:try|take|need) a (?:\w{1,12} )?different approach"
    r"|(?:could|might|may) be either|(?:just|only|is) a guess|actually, wait|i'll assume|i (?:can't|cannot) verify"
    r"|let me (?:revert|go back to (?:the|my) (?:original|previous|first|earlier)))"
)
_THEORY = re.compile(
    r"\b(?:(?:issue|problem|cause|culprit|reason|bug|error) (?:here )?(?:is|was|might|may|must|could)|root cause"
    r"|because|caused by|due to|i suspect|i think|likely|probably|(?:might|must|may|could) be"
    r"|seems|looks like|appears)\b"
)
# Without their first letters, which may be capitals.
_SET_ASIDE_HINTS = (
    *("existing", "related", "already", "by my", "by our", "to my", "from my", "efore my", "nown f", "nown issue"),
    *("on ma", "of scope", "purpose", "ly break", "utation test", "y change"),
)
_OWN_WORK = (
    r"(?:my|our|what (?:i|we)|(?:this|these|the) (?:\w{1,20} )?"
    r"(?:changes?|work|edits?|pr|task|fix|refactor\w*+|feature))\b"
)
_SET_ASIDE = re.compile(
    rf"pre-?existing|existing failure|already (?:failing|broken|failed)|(?:unrelated to|not related to) {_OWN_WORK}"
    rf"|not (?:caused by|due to|from) {_OWN_WORK}|(?:fail\w{{0,20}}+|broken) before my|out of scope"
    r"|(?:failures|errors|tests|warnings) (?:\w{1,20} ){0,4}(?:unrelated|not related)|unrelated (?:test|failure|error)"
    r"|known (?:flak|failure|issue)|fail(?:s|ing)? on (?:main|master)"
    r"|break .{0,40}on purpose|(?:deliberately|intentionally|temporarily) break|mutation test"
)
_OWNED = re.compile(r"(?:not|n't) (?:an? )?pre-?existing|(?<!not )\bmy changes? (?:caused|broke|introduced)")
_UNDECIDED = re.compile(r"\b(?:if|whether|might|maybe|perhaps)\b")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_LIST_ITEM = re.compile(r"\s{0,8}(?:[-*]|\d{1,2}[.)]|Option \w:)\s+(.+)")
_CHOICE = re.compile(
    r"\b(?:either|whether(?: to)?|sure if|between|could be|might be) (.{2,200}?),? or (?:whether |if )?(.{2,200})"
)
_OTHERWISE = re.compile(r"(?:Alternatively|Or|Otherwise|Instead|Another option is(?: to)?),? (.+)")


def doubt_in(text: str) -> tuple[str, tuple[str, ...]] | None:
    """The sentence in which the agent is unsure, and the alternatives that it names."""
    if not _mentions(text, _DOUBT_HINTS):
        return None
    sentences = _sentences(text)
    for position, sentence in enumerate(sentences):
        if _DOUBT.search(sentence.lower().replace("’", "'")) and not sentence.startswith(">"):
            following = text[:_READ_CHARS].partition(sentence)[2]
            # "Let me try a different approach." says little without its neighbour.
            said = " ".join(sentences[max(position - 1, 0) : position + 2]) if len(sentence) < 50 else sentence
            return clip(one_line(said), _SENTENCE_CHARS), _alternatives(sentence, following)
    return None


def _alternatives(sentence: str, following: str) -> tuple[str, ...]:
    near = _sentences(following)[:2]
    choice = next(filter(None, (_CHOICE.search(one[: 2 * _SENTENCE_CHARS]) for one in (sentence, *near[:1]))), None)
    named = list(choice.groups()) if choice and not choice[2].startswith("not") else []
    lines = [line for line in following.split("\n")[1:] if line.strip()][: _MAX_ALTERNATIVES + 1]
    if lines and _LIST_ITEM.match(lines[0]) and following.partition("\n")[0].strip()[-1:] in ":":
        named = [item[1] for line in lines if (item := _LIST_ITEM.match(line))]
    named += [other[1] for one in near if (other := _OTHERWISE.match(one))]
    return tuple(clip(one_line(one).rstrip(".:?"), _ALTERNATIVE_CHARS) for one in named[:_MAX_ALTERNATIVES])


def theory_in(text: str) -> str:
    """The first sentence that offers a cause."""
    sentence = next((one for one in _sentences(text) if len(one) > 25 and _THEORY.search(one.lower())), "")
    return clip(one_line(sentence), _SENTENCE_CHARS)


def intent_in(text: str) -> str:
    """How a reply ends, which is what the agent is about to do."""
    sentences = _sentences(text[-_READ_CHARS:])
    return clip(one_line(sentences[-1]).rstrip(":"), 140) if sentences else ""


def sets_aside(text: str) -> bool | None:
    """True if the agent disowns a failure, False if it owns it, else None. Hedged sentences are skipped."""
    if not _mentions(text, _SET_ASIDE_HINTS):
        return None
    stated = [one for one in _sentences(text.lower().replace("’", "'")) if not _UNDECIDED.search(one)]
    if any(map(_OWNED.search, stated)):
        return False
    return any(map(_SET_ASIDE.search, stated)) or None


def _mentions(text: str, hints: tuple[str, ...]) -> bool:
    start = text[:_READ_CHARS]
    # There is nearly always no hit, and then a list is quicker than `any`.
    return bool([hint for hint in hints if hint in start])


def _sentences(text: str) -> list[str]:
    prose = "\n".join(text[:_READ_CHARS].split("```")[::2])
    return [sentence for part in _SENTENCE_END.split(prose) if (sentence := part.strip())]
