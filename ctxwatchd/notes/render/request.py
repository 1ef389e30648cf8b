"""What the user wants: the present request, the rules that bind, and the last message."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ctxwatchd.notes.render.page import Claim, Item, Quoted, bullet
from ctxwatchd.notes.render.wording import missing_items
from ctxwatchd.notes.sections import ANSWERING, PASTED, REFERRING, REFUSING, SUBJECT, Section
from ctxwatchd.session.ledger import cues, replies
from ctxwatchd.session.ledger.audit import OpenFact
from ctxwatchd.session.ledger.ledger import Ledger
from ctxwatchd.session.ledger.messages import Message, cut
from ctxwatchd.session.ledger.plans import Proposal
from ctxwatchd.session.ledger.typed import is_list_item
from ctxwatchd.text.figures import counted
from ctxwatchd.text.markdown import code, item
from ctxwatchd.text.sentences import join, length, shorten, without_code
from ctxwatchd.text.terms import share_in, subject_of

_REQUEST_SHARE = 0.6  # of the note, at most
_SIDE_CHARS = 500  # of a message that is not the main request
_MAX_REQUESTS = 4
_LEANING_LENGTH = 160  # a longer request explains itself
_LISTED_CHARS = 180
_LIST_SHARE = 0.25
_MOSTLY = 0.9  # markers and spaces are not kept
_SAME_START = 20
_FOUND = 0.5  # of a request's terms
_MAX_STEPS = 20  # of a plan


def shown_messages(ledger: Ledger) -> list[Message]:
    """Those that stand under Current Task, oldest first. A nudge stands there only if nothing else does."""
    requests = ledger.requests()
    telling = [one for one in requests if not one.thin or one.picks_option or (one.context and cues.ASSENT(one.text))]
    telling = [one for one in telling if one is requests[0] or not is_only_a_rule(ledger, one)]
    return [*telling[:1], *telling[1:][1 - _MAX_REQUESTS :]] or requests[:1]


def request_items(ledger: Ledger, quoted: Quoted, budget: int, *, complete: bool) -> Iterator[Item]:
    shown, plan = shown_messages(ledger), live_plan(ledger)
    main = max(shown, key=lambda one: len(one.text), default=None)
    for message in sorted(shown, key=lambda one: one is not main):
        quoted.is_new(f"{message.text} {message.context} {message.pasted}")
        label = "User, first: " if message is shown[0] else "User, then: "
        if shown[-1].occasion == "interruption" and shown[-1].names_a_subject and message.calls:
            label = "User, before stopping the agent: "
        if message is shown[-1]:
            label = "User, answered: " if complete else "User, now: "
        room = int(budget * _REQUEST_SHARE) if message is main else _SIDE_CHARS
        message = message if message is shown[-1] or message.occasion != "refusal" else replace(message, context="")
        listed = _list_meant(ledger, message, int(budget * _LIST_SHARE))
        quoted.is_new("".join(listed))
        text = _quotation(label, message, room) + "".join(listed)
        yield Item(Section.TASK, text, Claim.REQUEST, message.step, _quotation(label, message, min(room, budget // 5)))
    if plan:
        label = "Plan, approved: " if plan.approved else "Plan, proposed and not approved: "
        title = f"{plan.title.removeprefix('Plan: ')} (in full at line {plan.line} of the transcript)"
        quoted.is_new(title)
        # A task list that was drawn up from the plan says which steps are done.
        steps = _steps_of(plan) if ledger.plans.changed < plan.step or not ledger.plans.tasks else []
        text = bullet(label, f"{title}{'. Its steps, done or not:' * bool(steps)}", steps)
        yield Item(Section.TASK, text, Claim.REQUEST, plan.step + 0.5, bullet(label, title))
    about = ledger.headline()
    is_bare = all(one.thin and not one.context for one in shown) or about == ledger.task.given_title
    if about and is_bare and not (plan or quoted.has(about) or any(about[:_SAME_START] in one.text for one in shown)):
        yield Item(Section.TASK, bullet(SUBJECT, about), Claim.REQUEST, -1)
    for text in ledger.queue.waiting:
        unread = bullet("User, typed and not yet read by the agent: ", shorten(text, _SIDE_CHARS))
        yield Item(Section.TASK, unread, Claim.REQUEST, ledger.step + 1)


def last_message_items(ledger: Ledger, shown: Sequence[Message]) -> Iterator[Item]:
    if (last := ledger.messages.last_typed()) is None:
        return
    if last in shown or is_only_a_rule(ledger, last):
        where = Section.TASK if last in shown else Section.INSTRUCTIONS
        yield Item(Section.QUESTION, f"- See {where}.\n", Claim.FRAME)
    else:
        yield Item(Section.QUESTION, _quotation("User: ", last, _SIDE_CHARS), Claim.REQUEST)


def rule_items(ledger: Ledger, dropped: Sequence[OpenFact], shown: Sequence[Message] = ()) -> Iterator[Item]:
    """Leaves out those that are part of a message that is `shown` whole."""
    whole = {message.step for message in shown if len(message.text) <= _SIDE_CHARS or len(shown) == 1}
    for rule in reversed(ledger.rules.kept):
        is_dropped = OpenFact("instruction", rule.text) in dropped
        if rule.step not in whole or is_dropped:
            below = [
                rule.refusing and f"{REFUSING}{code(rule.refusing)}",
                rule.answering and ANSWERING + rule.answering,
            ]
            text = bullet(
                "User: " if rule.reach == "lasting" else "User, for this task: ", rule.text, filter(None, below)
            )
            yield Item(Section.DROPPED if is_dropped else Section.INSTRUCTIONS, text, Claim.RULES, rule.step)


def live_plan(ledger: Ledger) -> Proposal | None:
    """This task's plan, until it has been carried out or passed over and the user has asked for something else."""
    plan, requests = ledger.plans.prose, ledger.requests()
    if not plan or plan.step < ledger.task.step:
        return None
    if not requests or plan.step >= requests[0].step:
        return plan
    since = (one for one in ledger.said() if one.step < requests[0].step)
    return plan if plan.approved and not any(one.edits and one.answered for one in since) else None


def is_only_a_rule(ledger: Ledger, message: Message) -> bool:
    words = message.text.rpartition(" → ")[2] if message.occasion == "answer" else message.text
    return sum(len(rule.text) for rule in ledger.rules.of(message)) >= _MOSTLY * len(words) > 0


def _quotation(label: str, message: Message, room: int) -> str:
    """The message with its lists as lists. What does not fit is counted, and its place is given."""
    text, missing = cut(without_code(message.text) if len(message.text) > room else message.text, room)
    lines = [""]
    for line in text.split("\n"):
        if is_list_item(line) or line.startswith("#"):
            lines.append(line.strip().lstrip("-*•# "))
        elif line := line.strip().removesuffix("\\"):
            lines[-1] = join(lines[-1], line) if lines[-1] and not lines[-1].endswith(",") else f"{lines[-1]} {line}"
    if (missing := missing + message.cut_items) or message.rest_at or (text != message.text and text.endswith("…")):
        lines.append(missing_items(missing, message.line, message.rest_at))
    if message.form == "template":
        lines.append(f"Given to a command whose template opens: {message.pasted}")
    elif message.pasted:
        lines.append(f"{PASTED}{message.pasted}")
    if message.context:
        is_refusal = message.occasion == "refusal"
        lines.append(f"{REFUSING}{code(message.context)}" if is_refusal else f"{ANSWERING}{message.context}")
    return bullet(label, lines[0] or ("" if lines[1:] else "(an image)"), lines[1:])


def _list_meant(ledger: Ledger, message: Message, room: int) -> list[str]:
    """The list in the reply just before a short request that takes it up, as "fix them all" does."""
    reply = next((reply for reply in ledger.replies.kept if reply.step == message.step - 1), None)
    if not reply or message.picks_option or message.complains or length(message.text) > _LEANING_LENGTH or message.asks:
        return []
    if cues.OFFER(message.context) and "; " in message.context.replace(". ", "; "):  # the offer has its own list
        return []
    entries = [shorten(entry, _LISTED_CHARS) for entry in replies.listed(reply.text) if entry not in message.context]
    mine = subject_of(message.text)
    names_one = sum(mine.keys() <= subject_of(entry).keys() for entry in entries) == 1
    names_them = bool(mine) and not names_one and mine.keys() <= subject_of(" ".join(entries)).keys()
    # "Remove all unused imports" is about something else.
    points_at_them = cues.TAKES_A_LIST(message.text) and (message.thin or share_in(mine, reply.text.lower()) >= _FOUND)
    if len(entries) < 2 or not (names_them or points_at_them):
        return []
    lines = [f"  - {REFERRING}\n"]
    for number, entry in enumerate(entries):
        if (room := room - len(entry)) < 0:
            return [*lines, f"    - {missing_items(len(entries) - number, reply.line)}\n"]
        lines.append(f"    - {item(entry)}\n")
    return lines


def _steps_of(plan: Proposal) -> list[str]:
    """Its numbered headings, or else its first numbered list."""
    lines = plan.text.split("\n")
    headings = [line.lstrip("# ") for line in lines if line.startswith("##")]
    steps = [heading for heading in headings if any(map(str.isdigit, heading[:9]))]
    steps = steps or [line for line in lines if line[:1].isdigit() and is_list_item(line)]
    more = [f"({counted(len(steps) - _MAX_STEPS, 'more step')})"] * (len(steps) > _MAX_STEPS)
    return [shorten(step.replace("**", ""), _LISTED_CHARS) for step in steps[:_MAX_STEPS]] + more
