"""Facts from the plan, and from the summary or the note that stands for earlier work."""

from collections.abc import Iterator, Sequence

from ctxwatchd.notes.render.facts.gist import Line, gist, passage
from ctxwatchd.notes.render.facts.selection import Fact
from ctxwatchd.notes.sections import Section, Topic
from ctxwatchd.session.ledger import cues
from ctxwatchd.session.ledger.ledger import Ledger
from ctxwatchd.session.ledger.messages import is_rule
from ctxwatchd.session.ledger.summary import KeptSummary
from ctxwatchd.text.sentences import Sentence
from ctxwatchd.text.terms import share_in, terms

_HALF_LIFE_STEPS = 150
_CARRIED_WORTH = 1.3
_CARRIED_LINES = 60
_PLAN_LINES = 20
_OPENING_CHARS = 40
_FRESH_CALLS = 5  # until then, what a summary calls the present still is
_SAME_FACT = 0.7
_PART_POSITIONS = 10_000  # parts on one topic share an item, one after another

_WORTH_AND_LINES: dict[Topic, tuple[float, int]] = {
    "goal": (1.2, 8),
    "rules": (2.5, 24),
    "quotes": (0.8, 12),
    "pending": (2.2, 16),
    "present": (1.0, 10),
    "errors": (1.0, 16),
    "findings": (1.0, 12),
    "files": (0.4, 4),
    "other": (0.9, 24),
}
_PLACES: dict[Topic, tuple[Section, str]] = {
    "goal": (Section.TASK, ", asked for up to then"),
    "rules": (Section.INSTRUCTIONS, ""),
    "quotes": (Section.PROGRESS, ", quoting the user"),
    "errors": (Section.DECISIONS, ", errors met on the way"),
    "findings": (Section.DECISIONS, ", findings"),
    "files": (Section.FILES, ""),
    "other": (Section.PROGRESS, ""),
}


def plan_facts(ledger: Ledger) -> Iterator[Fact]:
    plan = ledger.plans.prose
    if not plan:
        return
    label = "Plan, approved: " if plan.approved else "Plan, proposed and not approved: "
    later = sum(message.step > plan.step and not message.thin for message in ledger.messages.kept)
    weight = (0.4 + 1.2 / (1 + later)) * (1 if plan.approved or not later else 0.3)
    yield Fact(Section.TASK, label, plan.title, plan.step + 0.5, essential=9 if later < 5 else 0)
    lines = gist(plan.text.partition(plan.title)[2] or plan.text, _score_plan, "", _PLAN_LINES)
    yield from passage(lines, weight, Section.DECISIONS, label, plan.step + 0.5)


def summary_facts(ledger: Ledger) -> Iterator[Fact]:
    summary = ledger.summary
    if not summary:
        return
    weight = 0.6 + 0.7 / (1 + (ledger.step - summary.step) / _HALF_LIFE_STEPS)
    carried = summary.source == "note"
    orders: dict[str, float] = {}
    for number, part in enumerate(summary.parts):
        worth, keep = _WORTH_AND_LINES[part.topic]
        if carried:  # each line has earned its place once already
            worth, keep = max(worth, _CARRIED_WORTH), _CARRIED_LINES
        section, label = _place(summary, part.topic)
        order = orders.setdefault(section + label, (0 if part.topic == "goal" else summary.step) + 0.1 + number / 100)
        lines = gist(part.text, _score_summary, part.topic, keep)
        facts = passage(lines, weight * worth * _staleness(summary, part.topic), section, label, order)
        for line, fact, replaced in zip(lines, facts, _replaced(ledger, summary, part.topic, lines), strict=True):
            fact.position += number * _PART_POSITIONS
            fact.verbatim = carried
            if replaced:
                fact.worth = 0
            elif part.topic == "quotes" and not fact.lead and is_rule(line.text, found=line.marks):
                fact.section = Section.INSTRUCTIONS
        for fact in facts:
            # An item that is done must not come back along with its neighbour.
            fact.peers = [peer for peer in fact.peers if peer.worth] if fact.peers else ()
            fact.section = fact.lead.section if fact.lead else fact.section
        yield from facts


def _score_plan(parts: Sequence[Sentence], marks: Sequence[int], _: str) -> list[float]:
    return [_cued(part, marks[index]) * (0.6 + 4 / (5 + index)) for index, part in enumerate(parts)]


def _score_summary(parts: Sequence[Sentence], marks: Sequence[int], topic: str) -> list[float]:
    worths = []
    for index, (part, found) in enumerate(zip(parts, marks, strict=True)):
        quotes_user = topic == "quotes" or "user" in part.text.lower()
        binds = quotes_user and ("reject" in part.text or is_rule(part.text, found=found))
        worths.append(_cued(part, found) * (2 if binds or (topic == "goal" and not index) else 1))
    return worths


def _cued(part: Sentence, found: int) -> float:
    cued = bool(found & (cues.CAUSE | cues.CHOICE)) + bool(found & cues.SETBACK) + bool(found & cues.LEFT_OPEN)
    return 1 + 0.35 * min(cued + is_rule(part.text, found=found), 2)


def _staleness(summary: KeptSummary, topic: Topic) -> float:
    if topic == "present" and summary.calls_since > _FRESH_CALLS:
        return 0.3 if summary.overtaken else 0.7
    if topic == "pending" and summary.overtaken:
        return 0.5 if summary.turn_finished else 0.7
    return 1


def _replaced(ledger: Ledger, summary: KeptSummary, topic: Topic, lines: Sequence[Line]) -> list[bool]:
    """For each line, whether something better or later stands in its place."""
    if topic == "quotes":  # the user's words are quoted at first hand
        said = " ".join(message.text for message in ledger.messages.kept)
        return [line.text.lstrip('0123456789) "')[:_OPENING_CHARS].rstrip('"') in said for line in lines]
    if topic in ("pending", "present"):
        done = [terms(task.text) for task in ledger.finished_tasks()]
        done += [terms(commit.subject) for commit in ledger.work.commits if commit.step > summary.step]
        return [any(share_in(line.words | line.names, one) >= _SAME_FACT for one in done) for line in lines]
    if not summary.overtaken:
        return [False] * len(lines)
    # These would read as if they were still so.
    return [
        bool(line.marks & cues.AT_PRESENT and cues.marks(line.text[:_OPENING_CHARS]) & cues.AT_PRESENT)
        for line in lines
    ]


def _place(summary: KeptSummary, topic: Topic) -> tuple[str, str]:
    source = "Summary" if summary.source == "compaction" else "Earlier note"
    if topic == "pending" and not summary.overtaken:
        return Section.UNFINISHED, f"{source}, {'may be done since' if summary.calls_since else 'pending'}: "
    if topic == "present" and summary.calls_since <= _FRESH_CALLS and not summary.overtaken:
        return Section.UNFINISHED, f"{source}, under way: "
    if topic in ("pending", "present"):
        return Section.PROGRESS, f"{source}, as things stood then: "
    section, about = _PLACES[topic]
    return section, f"{source}{about if summary.source == 'compaction' else ''}: "
