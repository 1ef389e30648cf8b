"""Facts from the agent's prose: its replies, its plan, and the summary of earlier work."""

import math
from collections.abc import Callable, Iterator, Sequence

from ctxwatchd.documents.facts.selection import Fact
from ctxwatchd.documents.facts.wording import counted
from ctxwatchd.session.ledger import cues
from ctxwatchd.session.ledger.handover import Section
from ctxwatchd.session.ledger.ledger import Ledger
from ctxwatchd.session.ledger.messages import is_rule
from ctxwatchd.session.ledger.replies import Reply, explains, substance
from ctxwatchd.session.ledger.summary import Part, Summary, Topic
from ctxwatchd.text.sentences import Sentence, sentences
from ctxwatchd.text.terms import share_in, terms

_HALF_LIFE_REPLIES = 6
_SUPERSEDED = 0.7  # for commentary, once a closing reply or a summary has told the outcome
_OLD_WORTH = 0.35  # of a reply from long ago, against 1 more for the newest
_SUMMARY_HALF_LIFE_STEPS = 150
_SHORT_REMARK_CHARS = 240
_DANGLING = 0.6  # for a line that introduces code or a call, which is not quoted
_OFFERED = 0.4
_CAUSE_WORTH = 0.8  # at least, however old: a cause stays true
_CARRIED_WORTH = 1.3
_OPENING_CHARS = 40
_FRESH_CALLS = 5  # until then, what a summary calls the present still is
_SAME_FACT = 0.7

_SUMMARY_WORTH: dict[Topic, float] = {
    "goal": 1.2,
    "rules": 2.5,
    "quotes": 0.8,
    "pending": 2.2,
    "present": 1.0,
    "errors": 1.0,
    "findings": 1.0,
    "files": 0.4,
    "other": 0.9,
}
_SUMMARY_PLACES: dict[Topic, tuple[Section, str]] = {
    "goal": (Section.TASK, ", asked for up to then"),
    "rules": (Section.INSTRUCTIONS, ""),
    "quotes": (Section.PROGRESS, ", quoting the user"),
    "errors": (Section.DECISIONS, ", errors met on the way"),
    "findings": (Section.DECISIONS, ", findings"),
    "files": (Section.FILES, ""),
    "other": (Section.PROGRESS, ""),
}


def reply_facts(ledger: Ledger) -> Iterator[Fact]:
    closings = 0
    summarised = ledger.summary.step if ledger.summary else 0
    for age, reply in enumerate(reversed(ledger.replies.kept)):
        weight = _OLD_WORTH + 1 / (1 + age / _HALF_LIFE_REPLIES) + 2 / (1 + age) ** 2
        if reply.closing:
            closings += 1
            weight = max(weight, _OLD_WORTH + 1.2 / math.sqrt(closings))
        elif closings or reply.step <= summarised:
            weight *= _SUPERSEDED
        facts = list(_reply(reply, weight * (0.75 if reply.step <= summarised else 1), age))
        if not age and reply.step > max(ledger.prompt_steps, default=0):
            _point_ahead(facts, reply, ledger.step - reply.step)
        yield from facts


def _point_ahead(facts: list[Fact], reply: Reply, calls_since: int) -> None:
    """Moves what the agent last meant to do to the next steps, and says how much has happened since."""
    if reply.closing:
        marked = [fact for fact in facts if cues.NEXT.within(fact.text.lower())]
        ahead = [fact for fact in facts if fact in marked or fact.lead in marked]
    else:
        ahead = (
            facts
            if len(reply.text) <= _SHORT_REMARK_CHARS and facts and facts[0].section != Section.DECISIONS
            else facts[-1:]
        )
    for fact in ahead:
        fact.section = Section.NEXT
        fact.label = f"Agent, {counted(calls_since, 'call')} ago: " if calls_since else "Agent, last said: "
        fact.lead = fact.lead if fact.lead in ahead else None
        fact.essential = 0 if reply.closing else 7


def _reply(reply: Reply, weight: float, age: int) -> Iterator[Fact]:
    parts = sentences(reply.text)
    # The longer the reply, the less each further sentence adds.
    worths = [
        weight * max(substance(reply, part, part is parts[-1]), 0.8 if age < 2 else 0) * (0.7 + 1.2 / (4 + index))
        for index, part in enumerate(parts)
    ]
    for index, part in enumerate(parts):
        # A question that is open is quoted as such. One that was answered, and the options it offered, only mislead.
        if part.asks and reply.closing:
            worths[index] = 0
        elif part.lead >= 0 and cues.OFFER.within(parts[part.lead].text.lower()):
            worths[index] *= _OFFERED
    deciding = set()
    for index, part in enumerate(parts):
        if explains(reply, part):
            deciding.add(part.paragraph)
            worths[index] = max(worths[index], _CAUSE_WORTH)

    def section(part: Sentence) -> str:
        return Section.DECISIONS if part.paragraph in deciding or (deciding and not reply.closing) else Section.PROGRESS

    return _passage(parts, worths, section, "Agent: ", reply.step)


def plan_facts(ledger: Ledger) -> Iterator[Fact]:
    plan = ledger.plans.prose
    if not plan:
        return
    label = "Plan, approved: " if plan.approved else "Plan, proposed and not approved: "
    later = sum(message.step > plan.step and not message.thin for message in ledger.messages.kept)
    weight = (0.4 + 1.2 / (1 + later)) * (1 if plan.approved or not later else 0.3)
    yield Fact(Section.TASK, label, plan.title, plan.step + 0.5, essential=9 if later < 5 else 0)
    parts = sentences(plan.text.partition(plan.title)[2] or plan.text)
    worths = [weight * _cued(part) * (0.6 + 4 / (5 + index)) for index, part in enumerate(parts)]
    yield from _passage(parts, worths, lambda _: Section.DECISIONS, label, plan.step + 0.5)


def summary_facts(ledger: Ledger) -> Iterator[Fact]:
    summary = ledger.summary
    if not summary:
        return
    weight = 0.6 + 0.7 / (1 + (ledger.step - summary.step) / _SUMMARY_HALF_LIFE_STEPS)
    known = [terms(message.text) for message in ledger.messages.kept]
    done = [terms(task.text) for task in ledger.finished_tasks()]
    done += [terms(commit.subject) for commit in ledger.work.commits if commit.step > summary.step]
    for number, part in enumerate(summary.parts):
        parts = sentences(part.text)
        # What the user said is quoted at first hand, and what has been finished since is no longer pending.
        replaced = known if part.topic == "quotes" else done if part.topic in ("pending", "present") else []
        worths = [
            0 if _among(one, replaced) else weight * _summary_worth(summary, part, one, index)
            for index, one in enumerate(parts)
        ]
        section, label = _place(summary, part.topic)
        order = (0 if part.topic == "goal" else summary.step) + 0.1 + number / 100

        def section_of(one: Sentence, section: str = section, topic: Topic = part.topic) -> str:
            return Section.INSTRUCTIONS if topic == "quotes" and is_rule(one.text) else section

        for fact in _passage(parts, worths, section_of, label, order):
            fact.verbatim = summary.source == "note"
            yield fact


def _summary_worth(summary: Summary, part: Part, sentence: Sentence, index: int) -> float:
    worth = _SUMMARY_WORTH[part.topic] * _cued(sentence)
    if summary.source == "note":  # each line has earned its place once already
        worth = max(worth, _CARRIED_WORTH)
    if part.topic == "goal" and index == 0:
        return worth * 2
    if part.topic == "present" and summary.calls_since > _FRESH_CALLS:
        return worth * (0.3 if summary.overtaken else 0.7)
    if part.topic == "pending" and summary.overtaken:
        return worth * (0.5 if summary.turn_finished else 0.7)
    if summary.overtaken and cues.AT_PRESENT.within(sentence.text[:_OPENING_CHARS].lower()):
        return 0  # it would read as if it were still so
    quotes_user = part.topic == "quotes" or "user" in sentence.text.lower()
    return worth * (2 if quotes_user and (is_rule(sentence.text) or "reject" in sentence.text) else 1)


def _place(summary: Summary, topic: Topic) -> tuple[str, str]:
    source = "Summary" if summary.source == "compaction" else "Earlier note"
    if topic == "pending" and not summary.overtaken:
        return Section.UNFINISHED, f"{source}, {'may be done since' if summary.calls_since else 'pending'}: "
    if topic == "present" and summary.calls_since <= _FRESH_CALLS and not summary.overtaken:
        return Section.UNFINISHED, f"{source}, under way: "
    if topic in ("pending", "present"):
        return Section.PROGRESS, f"{source}, as things stood then: "
    section, about = _SUMMARY_PLACES[topic]
    return section, f"{source}{about if summary.source == 'compaction' else ''}: "


def _among(sentence: Sentence, others: Sequence[dict[str, bool]]) -> bool:
    words = terms(sentence.text) if others else {}
    return any(share_in(words, other) >= _SAME_FACT for other in others)


def _cued(sentence: Sentence) -> float:
    text = sentence.text.lower()
    found = sum(cue.within(text) for cue in (cues.CAUSE, cues.SETBACK, cues.LEFT_OPEN)) + is_rule(text)
    return 1 + 0.35 * min(found, 2)


def _passage(
    parts: Sequence[Sentence], worths: Sequence[float], section: Callable[[Sentence], str], label: str, order: float
) -> Iterator[Fact]:
    made: list[Fact] = []
    for index, (part, worth) in enumerate(zip(parts, worths, strict=True)):
        lead = made[part.lead] if 0 <= part.lead < index else None
        # A line that only introduces a list comes in with one of its items, or not at all.
        leads_on = (
            (part.introduces or " " not in part.text) and index + 1 < len(parts) and parts[index + 1].lead == index
        )
        worth *= _DANGLING if part.introduces and part.text[-2:-1] != "`" else 1
        where = lead.section if lead else section(part)
        made.append(Fact(where, label, part.text, order, 0 if leads_on else worth, index, lead))
        made[-1].starts_line = part.starts_item
    return iter(made)
