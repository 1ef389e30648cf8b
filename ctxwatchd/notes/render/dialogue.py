"""What has been said in the present task: its exchanges in order, and the decisions that still stand."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ctxwatchd.notes.render.page import Claim, Item, Quoted, bullet
from ctxwatchd.notes.render.request import is_only_a_rule, live_plan
from ctxwatchd.notes.sections import Section
from ctxwatchd.session.ledger import cues, replies
from ctxwatchd.session.ledger.binding import is_constraint
from ctxwatchd.session.ledger.ledger import Ledger
from ctxwatchd.session.ledger.messages import Message
from ctxwatchd.session.ledger.replies import KeptReply
from ctxwatchd.session.ledger.tasks import in_brief, passed_over
from ctxwatchd.text.figures import counted
from ctxwatchd.text.sentences import shorten

_REPORT_CHARS = (1_200, 700, 500, 400, 300, 300)  # for the last report, and those before it
_LINE_CHARS = 320
_NUDGE_WORDS = 5
_MENU_CHARS = 80  # so little beside a list of options only introduces it
_FRESH_EXCHANGES = 4
_MAX_FINDINGS = 5
_MAX_CAUSES = 2
_FINDING_CALLS = 40
_LATEST_REPORTS = 3  # that get room before the rest of the history
_MAX_PLAN_LINES = 6
_MAX_CHOICES = 3
_DIAGNOSIS_REPLIES = 6  # an older diagnosis may have been given up without a word


class _Exchange(NamedTuple):
    message: Message | None  # None for replies to a message that is no longer kept
    told: list[KeptReply]
    next_message: Message | None

    @property
    def did_work(self) -> bool:
        return self.message is None or self.message.led_to_work


def decision_items(ledger: Ledger, quoted: Quoted) -> Iterator[Item]:
    """Only what nothing later in the task can have overturned, as a newer plan or a word from the user can."""
    plan, said = live_plan(ledger), ledger.said()
    planned = ledger.plans.prose.step if ledger.plans.prose and ledger.plans.prose.approved else 0
    objected = max((one.step for one in said if one.occasion != "answer" and _objects(one)), default=0)
    for message in reversed(said):
        if message.occasion == "answer" and message.decides and not is_only_a_rule(ledger, message):
            text = bullet("User: ", shorten(message.text, 2 * _LINE_CHARS))
            if message.step > max(planned, objected):
                yield Item(Section.DECISIONS, text, Claim.DECISIONS, message.step)
            else:
                yield Item(Section.EARLIER, text, Claim.HISTORY, message.step)
    if plan and (lines := [line for line in _decided_in(plan.text) if quoted.is_new(line)][:_MAX_PLAN_LINES]):
        label = "From the plan:" if plan.approved else "From the plan, not approved:"
        yield Item(Section.DECISIONS, bullet(label, "", lines), Claim.STATE, plan.step, bullet(label, "", lines[:2]))
    spoken = (one for one in said if one.occasion != "answer" and not (cues.ASSENT(one.text) or one.goes_on))
    undisputed = ledger.replies.since(max(ledger.task.step, planned, *(one.step for one in spoken)))
    for age, reply in enumerate(reversed(undisputed)):
        stands = age < _DIAGNOSIS_REPLIES or cues.ROOT_CAUSE(reply.text)
        if (cause := replies.diagnosis(reply.text, 2 * _LINE_CHARS)) and stands and quoted.is_new(cause):
            yield Item(
                Section.DECISIONS,
                bullet("Agent, latest diagnosis: ", cause + _since(reply, undisputed)),
                Claim.DECISIONS,
                reply.step,
            )
        if cause or cues.SECOND_THOUGHTS(reply.text):
            break
    doubted = max((reply.step for reply in undisputed if cues.SECOND_THOUGHTS(reply.text)), default=0)
    stated = [(one.step, choice) for one in undisputed if one.step >= doubted for choice in replies.choices(one.text)]
    for step, choice in stated[-_MAX_CHOICES:]:
        if quoted.is_new(choice):
            yield Item(Section.DECISIONS, bullet("Agent: ", choice), Claim.DECISIONS, step)


def dialogue_items(ledger: Ledger, shown: Sequence[Message], quoted: Quoted) -> Iterator[Item]:
    """A line for each exchange that still matters, newest first.

    Only the latest report is Progress. What was said before it may have been overturned, so it is Earlier Work.
    """
    exchanges, reports = _exchanges(ledger), 0
    committed = max((commit.step for commit in ledger.work.commits), default=0)
    is_spent = False  # talk has served its purpose once the work that it led to is done
    for age, exchange in enumerate(reversed(exchanges)):
        message, is_first = exchange.message, exchange is exchanges[0]
        section = Section.EARLIER if reports else Section.PROGRESS
        claim = Claim.LATEST if reports < _LATEST_REPORTS or is_first else Claim.HISTORY
        if not reports and not (exchange.next_message and exchange.next_message.complains):
            yield from (Item(section, line, claim, step) for step, line in _findings(exchange, committed, quoted))
        is_old = reports >= len(_REPORT_CHARS) or (is_spent and age >= _FRESH_EXCHANGES and not exchange.did_work)
        is_spent |= exchange.did_work and bool(message and message.answered)
        report = "" if is_old else _report(exchange, _REPORT_CHARS[reports], quoted)
        if report and _is_overturned(exchange, exchanges[len(exchanges) - age :], report):
            report = ""
        if report and not reports and exchange.next_message:
            report += _since(exchange.told[-1], ledger.replies.kept)
        reports += bool(report)
        is_needed = bool(report) or is_first or section == Section.PROGRESS
        words = _words(ledger, message, shown, needed=is_needed, recent=reports < len(_REPORT_CHARS))
        step = exchange.told[-1].step if report else message.step if message else 0
        if words and (quoted.is_new(words) or report):
            yield Item(section, bullet("User: ", f"{words} → {report}" if report else words), claim, step)
        elif report:
            yield Item(section, bullet("", report), claim, step)


def _objects(message: Message) -> bool:
    return not message.thin and (cues.OBJECTION(message.text) or cues.CHANGE_OF_MIND(message.text))


def _is_overturned(exchange: _Exchange, later: list[_Exchange], report: str) -> bool:
    """A guess gives way to a newer diagnosis, and the answer to a mere nudge to any complaint."""
    if exchange.next_message and exchange.next_message.complains:
        return False  # it is told as something tried
    if cues.HEDGE(report) and any(cues.DIAGNOSIS(reply.text) for one in later for reply in one.told):
        return cues.CAUSE(report) or not exchange.did_work or cues.SETBACK(report) or cues.COMPLAINT(report)
    is_nudge = bool(exchange.message and exchange.message.thin and not exchange.message.context)
    return is_nudge and any(one.message and cues.COMPLAINT(one.message.text) for one in later)


def _words(ledger: Ledger, message: Message | None, shown: Sequence[Message], *, needed: bool, recent: bool) -> str:
    if not message or message in (*shown, ledger.messages.last_typed()) or is_only_a_rule(ledger, message):
        return ""
    if message.goes_on or (message.thin and not message.context and len(message.text.split()) < _NUDGE_WORDS):
        return ""
    # What the user stated stays true, while a question or a choice means nothing without its answer.
    states = not (message.thin or "?" in message.text or message.complains or message.edits or message.pasted)
    return shorten(in_brief(message), _LINE_CHARS) if needed or (states and recent) else ""


def _exchanges(ledger: Ledger) -> list[_Exchange]:
    said = [message for message in ledger.said() if message.occasion != "answer"]
    told = ledger.replies.since(ledger.task.step)
    found = []
    for message, following in zip([None, *said], [*said, None], strict=True):
        start, end = message.step if message else 0, following.step if following else ledger.step + 1
        if (between := [reply for reply in told if start < reply.step < end]) or message:
            found.append(_Exchange(message, between, following))
    return found


def _report(exchange: _Exchange, limit: int, quoted: Quoted) -> str:
    """How the turn ended, with its author. Options from which the user has since chosen are left out."""
    following, report = exchange.next_message, replies.final_report(exchange.told)
    is_a_menu = bool(following and following.picks_option)
    text = replies.gist(report, limit, quoted.has, options=not is_a_menu)
    if (is_a_menu and not exchange.did_work and len(text) < _MENU_CHARS) or not quoted.is_new(text):
        return ""
    if following and following.complains:
        return f"Tried, and the user says that it did not help: {text}"
    if following and not exchange.did_work and cues.HEDGE(text) and limit < _REPORT_CHARS[1]:
        return ""  # an old guess
    return f"Agent: {text}{passed_over(report, following) if limit >= _REPORT_CHARS[2] else ''}"


def _findings(exchange: _Exchange, committed: int, quoted: Quoted) -> list[tuple[int, str]]:
    """What the agent found out on the way. Before a report or a commit, only the causes of the trouble."""
    found: list[tuple[int, str]] = []
    reported = max([committed, *(reply.step for reply in exchange.told if reply.closing)])
    for reply in reversed([reply for reply in exchange.told if not reply.closing]):
        if len(found) >= (_MAX_FINDINGS if reply.step > reported else _MAX_CAUSES):
            break
        # A fault that was mended on the spot, or how things stood long ago, leaves nothing to know.
        is_old = sum(later.calls for later in exchange.told if later.step >= reply.step) > _FINDING_CALLS
        is_passing = (reply.edits > 0 or is_old) and "\n" not in reply.text
        is_wanted = (reply.step > reported and not is_passing) or cues.CAUSE(reply.text)
        if is_wanted and quoted.is_new(text := replies.findings(reply.text, _LINE_CHARS, quoted.has)):
            found.append((reply.step, bullet("Agent: ", text + _since(reply, exchange.told))))
        if cues.SECOND_THOUGHTS(reply.text):
            break
    return found


def _since(reply: KeptReply, told: list[KeptReply]) -> str:
    """Without this, a fault that the agent found and mended would read as open."""
    edits = sum(later.edits for later in told if later.step >= reply.step)
    return f" (It has made {counted(edits, 'edit')} since.)" if edits else ""


def _decided_in(plan: str) -> Iterator[str]:
    for part in replies.parsed(plan):
        if (
            replies.is_statement(part)
            and " | " not in part.text
            and (cues.CHOICE(part.text) or cues.CAUSE(part.text) or is_constraint(part.text))
        ):
            yield part.text
