"""Facts from the agent's replies."""

import math
from collections.abc import Iterator, Sequence

from ctxwatchd.notes.render.facts.gist import Line, gist, passage
from ctxwatchd.notes.render.facts.selection import Fact
from ctxwatchd.notes.sections import Section
from ctxwatchd.session.ledger import cues
from ctxwatchd.session.ledger.ledger import Ledger
from ctxwatchd.session.ledger.messages import Message
from ctxwatchd.session.ledger.replies import KeptReply
from ctxwatchd.text.figures import counted
from ctxwatchd.text.sentences import Sentence, leans_back, length
from ctxwatchd.text.terms import share_in, terms

_HALF_LIFE_REPLIES = 6
_SUPERSEDED = 0.7  # for commentary, once a closing reply or a summary has told the outcome
_OLD_WORTH = 0.35  # of a reply from long ago, against 1 more for the newest
_SHORT_REMARK_CHARS = 240
_LEANING_LENGTH = 50  # a request this short can hardly stand alone
_TAKEN_UP = 0.6  # of a request's terms
_REPORT_CHARS = 1_000  # a longer one from before the request does not say what the present work is about
_WHOLE_CHARS = 400
_PAST_WORTH = 1.3  # at most, for a long report on an earlier request, however recent
_OFFERED = 0.4  # for the items of a list of options or suppositions
_ADRIFT = 0.5  # for a sentence that points back at something which cannot be quoted with it
_CAUSE_WORTH = 0.8  # at least, however old: a cause stays true
_MIN_WORTH = 0.25  # a sentence below this would never be chosen
_PRESENT_LINES = 24  # of one reply
_PAST_LINES = 10  # of the last report before the present request; earlier ones get fewer
_MIN_LINES = 3
_REPORT_SENTENCES = 12
_DETAIL = 0.4  # for a table's row, and for the body of a long report on an earlier request
_VAGUE = 0.6  # for an old sentence that names nothing
_MIN_FINDING_NAMES = 2
_FRESH_REPLIES = 4
_EXPLAINS = cues.CAUSE | cues.CHOICE
_LASTING = _EXPLAINS | cues.LEFT_OPEN
_BONUSES = ((_EXPLAINS, 0.8), (cues.SETBACK, 0.3), (cues.CONSEQUENCE, 0.15), (cues.OUTCOME, 0.4), (cues.LEFT_OPEN, 0.8))


def reply_facts(ledger: Ledger) -> Iterator[Fact]:
    closings = 0
    summarised = ledger.summary.step if ledger.summary else 0
    request = ledger.messages.request()
    for age, reply in enumerate(reversed(ledger.replies.kept)):
        weight = _OLD_WORTH + 1 / (1 + age / _HALF_LIFE_REPLIES) + 2 / (1 + age) ** 2
        if reply.closing:
            closings += 1
            weight = max(weight, _OLD_WORTH + 1.2 / math.sqrt(closings))
        elif closings or reply.step <= summarised:
            weight *= _SUPERSEDED
        weight *= 0.75 if reply.step <= summarised else 1
        present = closings < 2 and (not request or reply.step > request.step or _taken_up(reply, request))
        long_ago = not present and len(reply.text) > _REPORT_CHARS
        lines = _lines(reply, age, closings, present)
        facts = passage(
            lines, min(weight, _PAST_WORTH) if long_ago else weight, Section.PROGRESS, "Agent: ", reply.step
        )
        if closings > 1:
            for line, fact in zip(lines, facts, strict=True):
                fact.worth *= 1 if line.names or line.marks & _LASTING else _VAGUE
        _find_decisions(reply, lines, facts, present)
        if not age and reply.step > max(ledger.prompt_steps, default=0):
            _point_ahead(reply, lines, facts, ledger.step - reply.step)
        for fact in facts:
            fact.fresh = age < _FRESH_REPLIES and not long_ago
            if fact.worth >= _MIN_WORTH or fact.essential or fact.fresh:
                yield fact


def _taken_up(reply: KeptReply, request: Message) -> bool:
    """Whether the request builds on the reply just before it, as in "now fix the findings that you listed"."""
    if reply.step != request.step - 1:
        return False
    text = request.text[:_WHOLE_CHARS]
    if length(text) <= _LEANING_LENGTH or cues.marks(text) & cues.POINTER:
        return True
    return share_in(terms(text), reply.text.lower()) >= _TAKEN_UP


def _lines(reply: KeptReply, age: int, closings: int, present: bool) -> list[Line]:
    kind = "closing" if reply.closing else "before an edit" if reply.before_edit else "commentary"
    # A short reply is asked for in the same way at any age, so that it is found in the memo.
    if present or len(reply.text) <= _WHOLE_CHARS:
        lines = gist(reply.text, _score, f"{kind}, new" if age < 2 else kind, _PRESENT_LINES)
    else:
        lines = gist(reply.text, _score, f"{kind}, past", _PAST_LINES)
    if present or len(lines) <= _MIN_LINES:
        return lines
    allowed = max(_MIN_LINES, _PAST_LINES / math.sqrt(max(closings, 1)))
    return [line for line in lines if line.rank < allowed]


def _score(parts: Sequence[Sentence], marks: Sequence[int], kind: str) -> list[float]:
    """How much each sentence tells someone who comes later. About 1 for a plain statement."""
    closing, before_edit, new = kind.startswith("closing"), kind.startswith("before"), "new" in kind
    past, is_report = "past" in kind, len(parts) >= _REPORT_SENTENCES
    worths = []
    for index, part in enumerate(parts):
        found = marks[index]
        if part.asks:
            # A question that is open is quoted as such. One that was answered only misleads.
            worths.append(0 if closing else 0.8 if new else 0.2)
            continue
        if part.lead >= 0 and parts[part.lead].introduces:
            found |= marks[part.lead] & cues.LEFT_OPEN
        if cues.opens_with("narration", part.text):
            worth = 0.45 if before_edit or found & _EXPLAINS else 0.15
        else:
            # The end of a commentary announces the next call, in any language.
            worth = 0.6 if part is parts[-1] and not (closing or before_edit or found & _EXPLAINS) else 1
            if found:
                worth *= 1 + sum([bonus for cue, bonus in _BONUSES if found & cue])
                worth *= 0.6 if found & cues.HEDGE else 1
        # The longer the reply, the less each further sentence adds.
        worth = max(worth, 0.8 * new) * (0.7 + 1.2 / (4 + index))
        if part.lead < 0:
            worth *= _ADRIFT if index and leans_back(part.text) else 1
        elif parts[part.lead].introduces and marks[part.lead] & (cues.OFFER | cues.HEDGE):
            worth *= _OFFERED
        if past and is_report and index > 1 and not found & _LASTING:
            worth *= _DETAIL
        worth *= _DETAIL if part.listed and " | " in part.text else 1
        worths.append(worth if worth >= _MIN_WORTH else 0)
    return worths


def _find_decisions(reply: KeptReply, lines: Sequence[Line], facts: Sequence[Fact], present: bool) -> None:
    """An old diagnosis on which nobody acted may have been refuted. It stays in the dialogue, before what followed."""
    deciding = set()
    for line, fact in zip(lines, facts, strict=True):
        if (line.marks & _EXPLAINS or reply.before_edit) and fact.worth and _explains(reply, line):
            fact.worth = max(fact.worth, _CAUSE_WORTH)
            if present or (reply.acted_on and line.names) or line.marks & cues.CHOICE:
                deciding.add(line.paragraph)
    if deciding:
        for line, fact in zip(lines, facts, strict=True):
            decides = (line.paragraph in deciding or not reply.closing) and not line.marks & cues.HEDGE
            fact.section = fact.lead.section if fact.lead else Section.DECISIONS if decides else Section.PROGRESS


def _explains(reply: KeptReply, line: Line) -> bool:
    """Whether it reads as a cause or a choice. Without a cue: a finding, with names in it, that led to an edit."""
    if line.marks & cues.HEDGE or line.text.endswith((":", "：", "?", "？")) or cues.opens_with("narration", line.text):
        return False
    return bool(line.marks & _EXPLAINS) or (
        not reply.text.endswith(line.text) and len(line.names) >= _MIN_FINDING_NAMES
    )


def _point_ahead(reply: KeptReply, lines: Sequence[Line], facts: list[Fact], calls_since: int) -> None:
    """Moves what the agent last meant to do to the next steps, and says how much has happened since."""
    if reply.closing:
        marked = [fact for line, fact in zip(lines, facts, strict=True) if line.marks & cues.NEXT]
        ahead = [fact for fact in facts if fact in marked or fact.lead in marked]
    elif len(reply.text) <= _SHORT_REMARK_CHARS and facts and facts[0].section != Section.DECISIONS:
        ahead = facts
    else:
        ahead = facts[-1:]
    for fact in ahead:
        fact.section = Section.NEXT
        fact.label = f"Agent, {counted(calls_since, 'call')} ago: " if calls_since else "Agent, last said: "
        fact.lead = fact.lead if fact.lead in ahead else None
        fact.essential = 0 if reply.closing else 7
