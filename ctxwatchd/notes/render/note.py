"""The recovery note."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from ctxwatchd.notes.render.facts import agent, background, user, work
from ctxwatchd.notes.render.facts.selection import Fact, choose, lay_out
from ctxwatchd.notes.sections import ACCOUNT_LABEL, TITLE, Section, Shown, sections_shown
from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View
from ctxwatchd.text.clean import label
from ctxwatchd.text.figures import counted
from ctxwatchd.text.markdown import code, inline

NOTE_CHARS = 8_000  # Claude Code cuts a hook's output at 10,000

_FIXED = sections_shown(Shown.ALWAYS)
_QUICK_CHARS = 3_500
_NOTHING = "None recorded.\n"
_LEFT_OUT = "Not in a quick save.\n"
_LAST = 2e12  # an order after all others
_FOCUS_CHARS = 100


class Account(Struct, frozen=True):
    """What the user or the agent added with `save --note`. `text` is already redacted."""

    time: str
    text: str


def render_note(
    session: Session,
    view: View,
    *,
    heading_time: str,
    depth: Literal["quick", "full"] = "full",
    accounts: Sequence[Account] = (),
    budget: int = NOTE_CHARS,
) -> str:
    """Never longer than `budget`."""
    title = f"{TITLE}{inline(heading_time)}\n"
    facts = [*_role(session, view), *account_facts(accounts, Section.TASK), *_facts(session, view, depth)]
    if depth == "quick":
        budget = min(budget, _QUICK_CHARS + sum(len(account.text) for account in accounts))
        facts = [fact for fact in facts if fact.section in sections_shown(Shown.QUICK)]

    def page(chosen: Sequence[Fact]) -> str:
        text = title + lay_out(chosen, Section, _FIXED, _NOTHING)
        decisions = f"\n## {Section.DECISIONS}\n"
        return text.replace(decisions + _NOTHING, decisions + _LEFT_OUT) if depth == "quick" else text

    chosen = choose(facts, budget - len(page(())) + 3 * len(_NOTHING), _FIXED, _focus(session))
    while len(text := page(chosen)) > budget and chosen:
        chosen.pop()
    return text[: max(budget, 0)]


def account_facts(accounts: Sequence[Account], section: Section) -> Iterator[Fact]:
    """All are shown. Where room is short, the older ones are cut shorter."""
    for age, account in enumerate(reversed(accounts)):
        said = f"{ACCOUNT_LABEL}{inline(label(account.time)[:16].replace('T', ' '))}: "
        yield Fact(section, said, account.text, 1e12 - age, essential=11 if age else 4)


def _facts(session: Session, view: View, depth: str) -> Iterator[Fact]:
    ledger = session.ledger
    if ledger.is_blank() and (session.turns or session.tool_calls):
        yield Fact(Section.TASK, "", "No text is stored for this session. Read the transcript.", essential=1)
        return
    dropped = ledger.still_dropped(session.failures.open())
    yield from user.user_facts(ledger, dropped)
    yield from work.open_work(session, dropped)
    yield from work.blockers(session, view, dropped)
    yield from work.progress(session)
    yield from work.files(session, dropped)
    yield from work.next_steps(session, view)
    yield from agent.reply_facts(ledger)
    yield from background.plan_facts(ledger)
    yield from background.summary_facts(ledger)
    if depth == "full":
        yield from work.calls(session)


def _focus(session: Session) -> str:
    """What the latest calls work on. Older facts count for more when they share its names."""
    calls = (*session.open_calls.values(), *(step.call for step in session.ledger.work.trail))
    return " ".join(call.target[-_FOCUS_CHARS:] for call in calls)


def _role(session: Session, view: View) -> Iterator[Fact]:
    who = [view.agent, view.model, view.branch and f"branch {view.branch}", session.mode and f"mode {session.mode}"]
    size = [counted(view.turns, "turn"), view.compactions and counted(view.compactions, "compaction")]
    text = f"{', '.join(filter(None, who))}; {', '.join(str(part) for part in size if part)}"
    where = f" in {code(label(session.cwd, 200))}" if session.cwd else ""
    yield Fact(Section.ROLE, "Session: ", f"{text}{where}. Later entries override earlier ones.", 0, essential=2)
    source = code(label(view.transcript, 300))
    yield Fact(Section.NEXT, "For anything else, search the transcript: ", source, _LAST, essential=12)
