"""Facts from the user's own words."""

from collections.abc import Iterator, Sequence

from ctxwatchd.notes.render.facts.gist import gist
from ctxwatchd.notes.render.facts.selection import Fact
from ctxwatchd.notes.sections import CONTEXT_LABELS, Section
from ctxwatchd.session.ledger import cues
from ctxwatchd.session.ledger.audit import OpenFact
from ctxwatchd.session.ledger.ledger import Ledger
from ctxwatchd.session.ledger.messages import WHOLE_CHARS, Message, condensed, is_rule
from ctxwatchd.session.ledger.replies import proposal
from ctxwatchd.text.markdown import code
from ctxwatchd.text.sentences import Sentence, is_question, join, length, shorten
from ctxwatchd.text.terms import share_in, terms

_TASK_CHARS = 600
_FIRST_CHARS = 300
_BRIEF_CHARS = 160
_TWICE_CHARS = 260  # a last message up to this long also stands whole as the task
_REQUEST_LINES = 24
_PAST_LINES = 5
_RULE_WORTH = 3.5
_MAX_PAST = 16  # requests older than this many are of no use, unless they hold a rule
_SHORT_ANSWER_LENGTH = 50
_MAX_FOLLOW_UPS = 3
_MIN_CONTEXT_LENGTH = 25  # "Done." proposes nothing
_LOOKING_CALLS = 3  # a question that took more than this was a request
_TAKES_UP = 0.3
_RESENT = 0.8  # of a prompt's terms, found again in the next
_LAST_CHARS = 900
_OLD_CONTEXT_CHARS = 200
_HALF_LIFE_MESSAGES = 4


def user_facts(ledger: Ledger, lost: Sequence[OpenFact]) -> Iterator[Fact]:
    messages = ledger.messages
    request, last = messages.request(), messages.last_typed()
    requests = [m for m in messages.kept if m.occasion in ("request", "interruption") and not m.thin]
    earlier = [m for m in requests if request and m.text != request.text]
    shown = [message for message in (request, last) if message]
    follow_ups = sorted(messages.follow_ups(), key=lambda message: message.step)[-_MAX_FOLLOW_UPS:]
    if request:
        text = _opening(request) if request is last else _text(request, _TASK_CHARS)
        label, context = (
            "User, earlier: " if follow_ups else "User, now: ",
            "" if request is last else _context(request),
        )
        yield Fact(Section.TASK, label, text, request.step, context=context, essential=1, fresh=True)
    for message in follow_ups:
        shown.append(message)
        label, context = ("User, now: ", "") if message is last else ("User, then: ", _context(message, True))
        text = shorten(_text(message, _LAST_CHARS), _BRIEF_CHARS)
        if text:
            yield Fact(Section.TASK, label, text, message.step, context=context, essential=8)
    if last:
        text = _text(last, _LAST_CHARS) or "(an image)"
        yield Fact(Section.QUESTION, "User: ", text, last.step, context=_context(last), essential=2, fresh=True)
    if earlier and not _dropped(first := earlier[0], lost):
        shown.append(first)
        yield Fact(
            Section.TASK, "User, at the start: ", shorten(_text(first, _LAST_CHARS), WHOLE_CHARS + 30), 0, essential=8
        )
    # A short request leans on the one before: "test it yourself".
    leans = request and not follow_ups and length(request.text) < _BRIEF_CHARS
    if leans and earlier and (before := earlier[-1]).text != earlier[0].text and _sets_up(before, request):
        shown.append(before)
        yield Fact(Section.TASK, "User, before that: ", _text(before, _FIRST_CHARS), before.step, essential=9)
    yield from earlier_facts(ledger, lost, shown, corrections=Section.PROGRESS)


def earlier_facts(
    ledger: Ledger, lost: Sequence[OpenFact], shown: Sequence[Message], corrections: str = Section.INSTRUCTIONS
) -> Iterator[Fact]:
    """Instructions, answers and past requests. Of a message that is `shown`, only what that left out.

    `corrections` is the section for what the user stopped the agent to say, if it is no rule.
    """
    newest = {message.text: message for message in ledger.messages.kept}
    standing = [message.step for message in ledger.messages.instructions()]
    request = ledger.messages.request()
    for age, message in enumerate(reversed(ledger.messages.kept)):
        if not message.text or not (newest[message.text] is message or message.thin):
            continue
        recency = 1 / (1 + age / _HALF_LIFE_MESSAGES)
        rules = Section.DROPPED if _dropped(message, lost) else Section.INSTRUCTIONS
        is_shown = any(message.text == one.text for one in shown)
        # A rule stated mid-turn is both the last message and a standing instruction.
        is_shown &= not (message.step in standing and message.occasion in ("aside", "refusal"))
        if len(message.text) > WHOLE_CHARS:
            yield from _sentences(message, rules, recency, is_request=message is request)
        elif message.step in standing and not is_shown:
            explained = message.occasion == "refusal" or (message.thin and "?" in message.context)
            context = _context(message, True) if explained else ""
            text, worth = _text(message, WHOLE_CHARS), 4 + message.weight()
            stopped = message.occasion == "interruption" and not message.is_instruction()
            label = "User, stopping the agent: " if stopped else "User: "
            # In English, a correction that is not worded as a rule is nearly always about that moment alone.
            section = rules if message.is_instruction() or message.is_foreign() else corrections
            yield Fact(section, label, text, message.step, worth, context=context, verbatim=True)
        elif not is_shown and (age < _MAX_PAST or message.occasion == "answer" or message.is_correction()):
            yield from _past(message, recency)


def _sets_up(before: Message, request: Message | None) -> bool:
    resent = request and share_in(terms(before.text), terms(request.text)) >= _RESENT
    return not resent and not before.is_instruction()


def _dropped(message: Message, lost: Sequence[OpenFact]) -> bool:
    return any(fact.step == message.step for fact in lost)


def _past(message: Message, recency: float) -> Iterator[Fact]:
    text, step = _text(message, WHOLE_CHARS), message.step
    if message.occasion == "answer":
        yield Fact(Section.DECISIONS, "User: ", text, step, 2.5, context=_context(message, True), verbatim=True)
    elif message.picks_option or (message.thin and "?" in message.context):
        yield Fact(Section.PROGRESS, "User: ", text, step, 0.3 + 2 * recency, context=_context(message, True))
    elif message.occasion == "refusal":
        yield Fact(Section.PROGRESS, "User: ", text, step, 0.5 + 2 * recency, context=_context(message), verbatim=True)
    elif not message.thin:
        worth = (0.4 + 2.5 * recency) * (0.6 if is_question(message.text) and message.calls <= _LOOKING_CALLS else 1)
        yield Fact(Section.PROGRESS, "User: ", text, step, worth + 0.5 * message.corrects)


def _sentences(message: Message, rules: str, recency: float, *, is_request: bool) -> Iterator[Fact]:
    """A long message is part request, part pasted material. Its rules and its two ends matter most."""
    kind = "binding" if message.occasion in ("rule", "refusal") else ""
    keep = _REQUEST_LINES if is_request or kind or message.occasion == "answer" or message.rules() else _PAST_LINES
    made: dict[int, Fact] = {}
    for line in gist(message.text, _score, kind, keep, verbatim=True):
        section: str
        section, label = (Section.TASK, "User, also: ") if is_request else (Section.PROGRESS, "User: ")
        worth = line.worth * (1.6 if is_request else 0.2 + recency)
        if message.occasion == "answer":
            section, worth = Section.DECISIONS, 2 * bool(line.worth)
        elif line.worth >= _RULE_WORTH:
            section, label, worth = rules, "User: ", _RULE_WORTH + recency
        lead = made.get(line.lead)
        if lead and lead.section != section:
            lead = made[line.lead] = Fact(section, label, lead.text, message.step + 0.01, 0, lead.position)
        fact = made[line.position] = Fact(section, label, line.text, message.step + 0.01, worth, line.position, lead)
        fact.verbatim, fact.words, fact.names = section == rules, line.words, line.names
        yield fact


def _score(parts: Sequence[Sentence], marks: Sequence[int], kind: str) -> list[float]:
    worths = []
    for index, (part, found) in enumerate(zip(parts, marks, strict=True)):
        if kind == "binding" or is_rule(part.text, in_long_text=True, found=found):
            worths.append(2 * _RULE_WORTH)  # still a rule's worth if it introduces something that is not quoted
            continue
        worth = (1.6 if index in (0, len(parts) - 1) else 0.8) * (1.3 if is_rule(part.text, found=found) else 1)
        worths.append(worth * (1 if _is_prose(part) or not index else 0.3))
    return worths


def _opening(message: Message) -> str:
    """Enough of the last message to name the task. All of it stands under its own heading."""
    text = _text(message, _LAST_CHARS)
    return text if len(text) <= _TWICE_CHARS else shorten(text, _BRIEF_CHARS)


def _is_prose(sentence: Sentence) -> bool:
    """Lines of a pasted log have no full stop."""
    return sentence.listed or sentence.text.endswith((".", "!", "?", "。", "！", "？"))


def _text(message: Message, limit: int) -> str:
    """On one line. Line breaks that ended a thought become semicolons."""
    text = ""
    for line in condensed(message.text, limit).split("\n"):
        if line := line.strip().removesuffix("\\"):
            text = join(text, line.removeprefix("- ")) if text and not text.endswith(",") else f"{text} {line}".strip()
    return shorten(text.removeprefix("- "), limit + limit // 10)


def _answers(message: Message, said: str) -> bool:
    """Whether a message needs what the agent said before it. A new request does not, though it follows a question."""
    if message.thin or cues.opens_with("assent", message.text):
        return True
    taken_up = share_in(terms(message.text), terms(said))
    if "?" not in said and "？" not in said:
        return taken_up >= _TAKES_UP
    return length(message.text) <= _SHORT_ANSWER_LENGTH or taken_up >= _TAKES_UP / 2


def _context(message: Message, brief: bool = False) -> str:
    if not message.context:
        return ""
    if message.occasion == "refusal":
        return f"{CONTEXT_LABELS[1]}: {code(message.context.strip('`'))}"
    as_kept = message.picks_option or message.occasion == "answer"
    context = message.context if as_kept else proposal(message.context)
    if not (as_kept or _answers(message, context)):
        return ""
    if not (as_kept or "?" in context or length(context) >= _MIN_CONTEXT_LENGTH):
        return ""
    return f"{CONTEXT_LABELS[0]}: {shorten(context, _OLD_CONTEXT_CHARS) if brief else context}"
