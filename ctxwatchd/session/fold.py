"""Applies events to a session: redacts their text, sizes them, joins results to calls, and tells the observers."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, ClassVar

from msgspec.structs import replace

from ctxwatchd import events as ev
from ctxwatchd.events import MAX_ID_CHARS
from ctxwatchd.session.calls import Call, Edit
from ctxwatchd.session.facts import take_in
from ctxwatchd.session.failures.records import Verdict
from ctxwatchd.session.gauge import STALE_AFTER_REQUESTS
from ctxwatchd.session.ledger.takeover import is_note
from ctxwatchd.session.metrics.clock import Pace
from ctxwatchd.session.moment import Explanation, Moment
from ctxwatchd.session.observer import Observer
from ctxwatchd.session.quota import is_limit, reset_time
from ctxwatchd.session.state import Session
from ctxwatchd.settings.model import Settings
from ctxwatchd.shell.progress import branch_in
from ctxwatchd.shell.syntax import without_long_documents
from ctxwatchd.text.clean import digest, label, one_line, printable
from ctxwatchd.text.times import epoch_of
from ctxwatchd.tokens import estimate

_MAX_PROSE_CHARS = 30_000  # of a prompt, reply, plan or summary; the longest real summaries are about 20,000
_PROSE_END_CHARS = 4_000  # of longer text the end is kept too: the request often follows a pasted log
_MAX_TARGET_CHARS = 600
_MAX_TASK_CHARS = 300
_MAX_TASKS = 100
_MAX_EDITS_PER_CALL = 40
_MAX_OPEN_CALLS = 32
_CACHED_TOOL_NAMES = 64  # a session uses a dozen


class Fold:
    def __init__(
        self,
        session: Session,
        settings: Settings,
        profile: estimate.Profile,
        explanations: list[Explanation] | None = None,
    ) -> None:
        self.session = session
        self._gauge = session.gauge
        self._at = Moment(
            settings, turn=session.turns, request=session.gauge.requests, edits=session.edits, explanations=explanations
        )
        self._answers = self._at.answers = session.answers
        self._failures = session.failures
        self._detectors = session.detectors if settings.stuck.enabled else None
        self._profile = profile
        session.folder = settings.watch.on_this_machine(session.cwd)  # the setting may have changed since it was saved
        self._taken = session.ledger.notes.taken
        self._keeps_text = settings.privacy.store_text
        # Without text there is nothing for a ledger to hold.
        ledger: tuple[Observer, ...] = (session.ledger,) if self._keeps_text else ()
        self._observers = (*ledger, session.metrics)
        self._gauge.assumed_overhead = profile.overhead

    def apply(self, events: Iterable[ev.Event], line: int, time: str) -> None:
        at = self._at
        at.line = line
        if time != at.time:
            session = self.session
            session.metrics.clock.advance(
                time, _doing(session), is_stuck=session.detectors.alerting, resets_at=session.resets_at
            )
            at.time = self.session.updated = time
            self.session.started = self.session.started or time
        for event in events:
            self._HANDLERS[type(event)](self, event)

    def _size(self, text: str, images: int = 0) -> int:
        """Sizes an event. The tokenizer is slow and large, so it serves only where no figure will come."""
        gauge, profile = self._gauge, self._profile
        tokens = None
        if gauge.blind_requests >= STALE_AFTER_REQUESTS or not (profile.reports_usage or gauge.first):
            tokens = profile.tokenize(text, self.session.model)
            gauge.method = "length" if tokens is None else "tiktoken"
        if tokens is None:
            tokens = estimate.from_length(text)
        self._at.context = gauge.total
        self._at.size = size = tokens + estimate.MESSAGE_TOKENS + images * estimate.IMAGE_TOKENS
        return size

    def _prose(self, raw: str) -> str:
        if len(raw) <= _MAX_PROSE_CHARS:
            return self._at.quote(raw, _MAX_PROSE_CHARS)
        # The end is cut from a redacted stretch that is long enough to hold the start of any secret in it.
        stretch = _MAX_PROSE_CHARS // 2
        end = self._at.quote(raw[-stretch:].partition(" ")[2], stretch)[-_PROSE_END_CHARS:].partition(" ")[2]
        return f"{self._at.quote(raw, _MAX_PROSE_CHARS - _PROSE_END_CHARS)}\n{end}".strip()

    def _typed(self, raw: str) -> str:
        return self._prose(self._answers.to_prompt(raw)) if self._keeps_text else ""

    def _target(self, raw: str) -> str:
        return self._at.quote(raw, _MAX_TARGET_CHARS) if self._keeps_text else digest(raw)

    def _info(self, info: ev.SessionInfo) -> None:
        take_in(info, self.session, self._at)

    def _prompt(self, prompt: ev.Prompt) -> None:
        self.session.interrupted, self.session.attended, self.session.approval = False, self._at.time, ""
        self._at.turn = self.session.turns = self.session.turns + 1
        self.session.phase, self.session.cut_short = "working", False
        self._worked()
        if self.session.turns == 1 and (thread := self.session.thread).root:
            thread.root, thread.opened = digest(thread.root + prompt.text), thread.opened or self.session.started
        self._gauge.on_prompt()
        self._gauge.appended += self._size(prompt.text, prompt.images)
        text = self._typed(prompt.text)
        self._failures.on_prompt(self._at)
        if self._detectors:
            self._detectors.on_prompt(text, self._failures, self._at)
        for observer in self._observers:
            observer.on_prompt(text, self._at)
        self._follow_thread()

    def _worked(self) -> None:
        self.session.steps += 1
        self.session.thread.worked, self.session.thread.continued_in = self._at.time, ""

    def _note(self, raw: str, *, asked: bool) -> None:
        if self._keeps_text:
            self.session.ledger.on_note(self._prose(raw), self.session.id, self._at, asked=asked)
            self._follow_thread()

    def _follow_thread(self) -> None:
        session, notes = self.session, self.session.ledger.notes
        if notes.taken not in ("", session.id, self._taken):
            session.thread.continues, session.thread.since = notes.taken, self._at.time or session.started
        self._taken, session.thread.declined = notes.taken, notes.declined

    def _queued(self, queued: ev.Queued) -> None:
        if self._keeps_text:
            self.session.ledger.on_queued(replace(queued, text=self._typed(queued.text)), self._at)

    def _injected(self, injected: ev.Injected) -> None:
        self._gauge.appended += self._size(injected.text)
        for observer in self._observers:
            observer.on_injected(self._at)
        if injected.from_hook and is_note(injected.text):
            self._note(injected.text, asked=False)

    def _approval(self, approval: ev.Approval) -> None:
        self.session.approval = approval.state

    def _quota(self, quota: ev.Quota) -> None:
        self.session.quota, self.session.resets_at = quota.percent, quota.resets_at * (0 < quota.resets_at < 1e10)

    def _reply(self, reply: ev.Reply) -> None:
        self._gauge.replied += self._size(reply.text)
        if reply.thinking:
            self.session.phase = "working"
            for observer in self._observers:
                observer.on_thinking(reply.text, self._at)
            return
        self._worked()
        if not self.session.open_calls:
            self.session.phase = "replied"
        text = self._prose(reply.text)
        self._answers.hear(text)
        self._failures.step += 1
        if self._detectors and text:
            self._detectors.on_reply(text, self._failures, self._at)
        for observer in self._observers:
            observer.on_reply(text, self._at)

    def _usage(self, usage: ev.Usage) -> None:
        self._at.context, self._at.size = self._gauge.total, 0
        self._gauge.on_usage(usage)
        if (usage.tokens or not self._profile.reports_usage) and not usage.repeat:
            self.session.cut_short = False
        self._at.request = self._gauge.requests
        for observer in self._observers:
            observer.on_usage(usage, self._at)

    def _call(self, event: ev.ToolCall) -> None:
        session, at = self.session, self._at
        if event.subagent and event.kind != "edit":
            return
        edits = tuple(map(self._edit, event.changes[:_MAX_EDITS_PER_CALL])) if event.changes else ()
        if edits:
            session.has_edited = True
        job_id = event.target[:MAX_ID_CHARS] if event.kind == "poll" else ""
        job = self._failures.jobs.by_id.get(job_id)
        is_long = event.kind == "shell" and len(event.target) > _MAX_TARGET_CHARS
        call = Call(
            id=event.id[:MAX_ID_CHARS],
            name=_tool_name(event.name[:MAX_ID_CHARS]),
            kind=event.kind,
            target=edits[0].path
            if edits
            else self._target(without_long_documents(event.target) if is_long else event.target),
            digest=digest(event.target if event.kind == "shell" else event.name + (event.arguments or event.target)),
            line=at.line,
            request=at.request,
            edits=edits,
            subagent=event.subagent,
            job=job.id if job else job_id and digest(job_id),
            polls=job.call.target if job else "",
            opaque=not self._keeps_text,
        )
        session.open_calls[call.id] = call
        if len(session.open_calls) > _MAX_OPEN_CALLS:
            del session.open_calls[next(iter(session.open_calls))]
        if event.subagent:
            return
        session.tool_calls += 1
        self._worked()
        session.delegated |= event.kind == "delegate"
        if event.kind == "ask" and self._keeps_text:
            self._answers.hear(call.target)
        session.phase = "asking" if event.kind == "ask" else "working"
        self._gauge.replied += self._size(event.arguments or event.target)
        if (met := self._failures.on_call(call, at)) and self._detectors:
            self._detectors.on_meeting(met, self._failures, at)
        for observer in self._observers:
            observer.on_call(call, at)

    def _edit(self, change: ev.Change) -> Edit:
        return Edit(self._target(change.path), change.old and digest(change.old), digest(change.new), change.deletes)

    def _result(self, result: ev.ToolResult) -> None:
        session, at = self.session, self._at
        call = session.open_calls.pop(result.call_id[:MAX_ID_CHARS], None)
        session.steps += call is not None
        if result.subagent or (call and call.subagent):
            if call and self._keeps_text:
                session.ledger.on_result(call, result, Verdict(), at)
            return
        self._gauge.appended += self._size(result.text, result.images)
        if not session.open_calls:
            session.approval = ""
        if result.user_text or (call and call.kind == "ask"):
            session.attended = at.time
        if session.phase in ("asking", "replied"):
            session.phase = "working"
        job = self._failures.jobs.of_result(call, result, result.job[:MAX_ID_CHARS])
        if (call := call or (job.call if job else None)) is None:
            return
        if result.user_text:
            said = self._answers.to_tool(result.user_text) if self._keeps_text else ""
            result = replace(result, user_text=self._prose(said))
        verdict = self._failures.on_result(call, result, job, at)
        if result.outcome in ("ok", "unknown") and not verdict.failure and (call.edits or call.command.written):
            at.edits = session.edits = session.edits + 1
        if call.kind == "shell" and _is_git_here(call, session.cwd):
            quietly = call.command.new_branch if result.outcome == "ok" and "$" not in call.target else ""
            session.branch = label(branch_in(result.text) or quietly) or session.branch
        if self._detectors:
            self._detectors.on_result(call, result, verdict, self._failures, at)
        for observer in self._observers:
            observer.on_result(call, result, verdict, at)
        if "ctxwatchd" in call.command_line and call.command.prints_a_note and is_note(result.text):
            self._note(result.text, asked=True)
        elif call.edits:
            self._follow_thread()

    def _plan(self, plan: ev.Plan) -> None:
        tasks = plan.tasks and tuple(
            ev.Todo(task.id[:MAX_ID_CHARS], one_line(self._at.quote(task.text, _MAX_TASK_CHARS)), task.status)
            for task in plan.tasks[:_MAX_TASKS]
        )
        if plan.approved and self.session.mode == "plan":
            self.session.mode = ""
        plan = replace(plan, tasks=tasks, text=plan.text and self._prose(plan.text))
        for observer in self._observers:
            observer.on_plan(plan, self._at)

    def _turn_end(self, end: ev.TurnEnd) -> None:
        self.session.interrupted |= end.interrupted and self.session.phase != "waiting"
        self.session.metrics.overflows += self._gauge.overflowed and self.session.phase != "overflowed"
        self.session.phase = "overflowed" if self._gauge.overflowed else "waiting"
        # An interrupt or an error leaves its calls possibly half done, which the note must say.
        if not (end.interrupted or end.error):
            self.session.open_calls = {key: call for key, call in self.session.open_calls.items() if call.subagent}
        if end.error:
            self._cut_short(end.error[:_MAX_TARGET_CHARS], end.is_limit)
            end = replace(end, error=one_line(self._at.quote(end.error, _MAX_TASK_CHARS)) or "error")
        for observer in self._observers:
            observer.on_turn_end(end, self._at)

    def _cut_short(self, error: str, says_limit: bool) -> None:
        session = self.session
        session.cut_short, session.limited, session.stopped = True, says_limit or is_limit(error), self._at.time
        recorded = session.resets_at * (session.quota >= 100)
        session.resets_at = recorded or reset_time(error, epoch_of(self._at.time))

    def _compaction(self, compaction: ev.Compaction) -> None:
        self._at.context = self._gauge.total
        self._gauge.on_compaction(compaction)
        if self.session.phase == "overflowed":
            self.session.phase = "waiting"
        for observer in self._observers:
            observer.on_compaction(compaction, self._at)

    def _summary(self, summary: ev.Summary) -> None:
        size = self._size(summary.text)
        if not self._gauge.summary_counted:
            self._gauge.appended += size
        text = self._prose(summary.text)
        if self._keeps_text:
            self.session.ledger.audit(text, self._failures.open(), self._at)
        for observer in self._observers:
            observer.on_summary(text, self._at)

    def _cleared(self, cleared: ev.Cleared) -> None:
        self._gauge.on_cleared(cleared.tokens)
        for observer in self._observers:
            observer.on_cleared(cleared, self._at)

    def _rewind(self, rewind: ev.Rewind) -> None:
        self._gauge.on_rewind(rewind)
        self.session.open_calls.clear()
        self.session.phase = "waiting"
        self._failures.on_rewind(rewind.prompts)
        self.session.detectors.on_rewind(self._at)
        for observer in self._observers:
            observer.on_rewind(rewind, self._at)

    def _overflow(self, overflow: ev.Overflow) -> None:
        self._gauge.on_overflow(overflow.maximum)

    def _end(self, _: ev.SessionEnd) -> None:
        if self.session.phase != "overflowed":
            self.session.phase = "closed"

    _HANDLERS: ClassVar[dict[type, Callable[["Fold", Any], None]]] = {
        ev.SessionInfo: _info,
        ev.Prompt: _prompt,
        ev.Queued: _queued,
        ev.Injected: _injected,
        ev.Reply: _reply,
        ev.Usage: _usage,
        ev.Quota: _quota,
        ev.Approval: _approval,
        ev.ToolCall: _call,
        ev.ToolResult: _result,
        ev.Plan: _plan,
        ev.TurnEnd: _turn_end,
        ev.Compaction: _compaction,
        ev.Summary: _summary,
        ev.Cleared: _cleared,
        ev.Rewind: _rewind,
        ev.Overflow: _overflow,
        ev.SessionEnd: _end,
    }


@lru_cache(_CACHED_TOOL_NAMES)
def _tool_name(raw: str) -> str:
    return one_line(printable(raw))


def _doing(session: Session) -> Pace:
    if session.phase == "working":
        call = next(iter(session.open_calls.values()), None)
        return "unsure" if session.approval or (call and call.kind in ("edit", "read", "search")) else "working"
    return "unsure" if session.phase == "replied" else "limited" if session.cut_short and session.limited else "waiting"


def _is_git_here(call: Call, cwd: str) -> bool:
    """Whether it runs git, and in the session's own folder."""
    line = call.target.removeprefix(f"cd {cwd} && ")
    return "git" in call.command.started and "cd " not in line and " -C " not in line
