"""The recovery note, and the reminder after a compaction. A heading is a claim: what stands under it still holds."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from ctxwatchd.notes.render import dialogue, earlier, open_work, progress, request
from ctxwatchd.notes.render.inherited import inherited_items
from ctxwatchd.notes.render.page import Claim, Item, Quoted, bullet, lay_out
from ctxwatchd.notes.render.wording import pending_question
from ctxwatchd.notes.sections import ACCOUNT_LABEL, TITLE, Section, Shown, sections_shown
from ctxwatchd.session.caveats import CAVEATS
from ctxwatchd.session.state import Session
from ctxwatchd.session.turn import turn_of
from ctxwatchd.session.view import View
from ctxwatchd.session.worktree import Worktree
from ctxwatchd.text.clean import label
from ctxwatchd.text.figures import counted
from ctxwatchd.text.markdown import code, inline
from ctxwatchd.text.sentences import shorten

NOTE_CHARS = 8_000  # Claude Code cuts a hook's output at 10,000

_QUICK_CHARS = 3_500
_OLD_ACCOUNT_CHARS = 350
_LAST = 2e12  # an order after all others
# Facts and no orders, since an agent distrusts orders from a hook.
_INTRODUCTION = "From this session's transcript before the compaction, as kept by ctxwatchd.\n"
_FOR_THE_SUMMARISER = (
    "From ctxwatchd, out of this session's transcript. Keep the user's standing instructions in the summary word for "
    "word, and keep each item that is still unfinished.\n"
)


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
    paused: bool = False,
    worktree: Worktree | None = None,
    budget: int = NOTE_CHARS,
) -> str:
    """Never longer than `budget`. `paused` is whether the newest account was saved in the last turn."""
    title, sections = f"{TITLE}{inline(heading_time)}\n", tuple(Section)
    empty = dict.fromkeys(sections_shown(Shown.ALWAYS), "None recorded.\n")
    if session.ledger.messages.kept and budget > _QUICK_CHARS:  # only their wording marks decisions, so some are missed
        empty[Section.DECISIONS] = "None picked out. Any that were made are in the dialogue.\n"
    if depth == "quick":
        budget = min(budget, _QUICK_CHARS + sum(len(account.text) for account in accounts))
        empty |= {section: "Not in a quick save.\n" for section in empty if Shown.QUICK not in section.shown}
        sections = tuple(section for section in Section if section.shown & (Shown.QUICK | Shown.ALWAYS))
    items = [
        *_frame(session, view, worktree),
        *_items(session, view, budget, worktree, paused=paused),
        *_accounts(accounts, Section.TASK, budget),
    ]
    items = [item for item in items if depth == "full" or Shown.QUICK in item.section.shown]
    return (title + lay_out(items, sections, budget - len(title), empty))[: max(budget, 0)]


def render_reminder(session: Session, view: View, *, accounts: Sequence[Account] = (), budget: int = NOTE_CHARS) -> str:
    """Empty if there is nothing to say. It needs no summary, as the hook can run before that is on disk."""
    ledger, quoted = session.ledger, Quoted()
    if ledger.is_blank():
        return ""
    # Until the new summary is there, the list of dropped facts is the previous compaction's.
    audited = bool(ledger.summary and not ledger.summary.calls_since and ledger.summary.step >= ledger.step - 1)
    dropped = ledger.still_dropped(session.failures.open()) if audited else []
    items = [
        *request.rule_items(ledger, dropped),
        *_accounts(accounts, Section.UNFINISHED, budget),
        *open_work.unfinished_items(session, dropped, quoted),
        *open_work.blocker_items(session, view, dropped),
        *dialogue.decision_items(ledger, quoted),
        *progress.detour_items(session),
        *progress.file_items(session, dropped),
        *inherited_items(ledger, quoted, dropped),
    ]
    text = lay_out(items, (Section.TASK, *sections_shown(Shown.REMINDER)), budget - len(_INTRODUCTION), {})
    return text and _INTRODUCTION + text


def render_for_summariser(session: Session) -> str:
    """What a compaction's summary must keep; empty if nothing. It extends the summariser's prompt, so it asks."""
    ledger, quoted = session.ledger, Quoted()
    if ledger.is_blank():
        return ""
    items = [
        *request.rule_items(ledger, ()),
        *open_work.unfinished_items(session, (), quoted),
        *inherited_items(ledger, quoted),
    ]
    text = lay_out(items, (Section.TASK, Section.INSTRUCTIONS, Section.UNFINISHED), _QUICK_CHARS, {})
    return text and _FOR_THE_SUMMARISER + text


def _items(session: Session, view: View, budget: int, worktree: Worktree | None, *, paused: bool) -> Iterator[Item]:
    """Where two sections could hold the same words, the one that comes first here does."""
    ledger, quoted = session.ledger, Quoted()
    if ledger.is_blank():
        if session.turns or session.tool_calls:
            yield Item(Section.TASK, "- No text is stored for this session. Read the transcript.\n", Claim.REQUEST)
        return
    dropped, shown = ledger.still_dropped(session.failures.open()), request.shown_messages(ledger)
    is_answered = turn_of(session) == "complete" and not (pending_question(session) or ledger.notes.is_untouched)
    yield from request.request_items(ledger, quoted, budget, complete=is_answered)
    yield from request.last_message_items(ledger, shown)
    yield from request.rule_items(ledger, dropped, shown)
    yield from (unfinished := list(open_work.unfinished_items(session, dropped, quoted, worktree)))
    yield from open_work.blocker_items(session, view, dropped)
    yield from dialogue.decision_items(ledger, quoted)
    yield from progress.work_items(session, quoted)
    yield from progress.detour_items(session)
    yield from progress.file_items(session, dropped, worktree)
    yield from dialogue.dialogue_items(ledger, shown, quoted)
    yield from earlier.earlier_items(ledger, quoted)
    yield from (carried := [*inherited_items(ledger, quoted, dropped), *earlier.summary_items(ledger, quoted)])
    left_open = bool(unfinished) or any(item.section == Section.UNFINISHED for item in carried)
    yield from open_work.next_items(session, view, left_open=left_open, paused=paused)


def _accounts(accounts: Sequence[Account], section: Section, budget: int) -> Iterator[Item]:
    """All are shown. The older ones share a quarter of the room, if they need more than a few lines each."""
    for age, account in enumerate(reversed(accounts)):
        said = f"{ACCOUNT_LABEL}{inline(label(account.time)[:16].replace('T', ' '))}: "
        share = max(_OLD_ACCOUNT_CHARS, budget // 4 // (len(accounts) - 1)) if age else budget // 2
        text, brief = (bullet(said, shorten(account.text, size)) for size in (share, _OLD_ACCOUNT_CHARS // 2))
        yield Item(section, text, Claim.RULES, _LAST - age, brief)


def _frame(session: Session, view: View, worktree: Worktree | None) -> Iterator[Item]:
    branch = worktree.branch if worktree else view.branch
    who = [view.agent, view.model, branch and f"branch {branch}", "in plan mode" * (session.mode == "plan")]
    size = [counted(view.turns, "turn"), view.compactions and counted(view.compactions, "compaction")]
    text = f"{', '.join(filter(None, who))}; {', '.join(str(part) for part in size if part)}"
    where = f" in {code(label(session.cwd, 200))}" if session.cwd else ""
    yield Item(
        Section.ROLE, bullet("Session: ", f"{text}{where}."), Claim.REQUEST, brief=bullet("Session: ", view.agent)
    )
    yield Item(Section.ROLE, bullet("Session id: ", code(view.id)), Claim.REQUEST, 1)
    if view.agent in CAVEATS:
        yield Item(Section.ROLE, bullet("Caution: ", CAVEATS[view.agent]), Claim.REQUEST, 1)
    search = code(f"ctxwatchd search --session {shlex.quote(view.id)} WORDS")
    yield Item(
        Section.NEXT, bullet("For anything else: ", f"{search}, or `--line N` for one message."), Claim.OPEN_WORK, _LAST
    )
