"""Files what a successor needs as events arrive: the present task in full, and each earlier one in brief.

A step is one message, reply or result. Steps order the facts, since a fork's inherited history has no line numbers.
"""

from typing import Literal

from msgspec import Struct, field

from ctxwatchd.events import Compaction, Plan, Queued, Rewind, Todo, ToolResult, TurnEnd
from ctxwatchd.notes.readback import read_handover
from ctxwatchd.session.calls import Call, short_path
from ctxwatchd.session.failures.records import KnownFailure, Verdict
from ctxwatchd.session.ledger import cues, replies, tasks
from ctxwatchd.session.ledger.audit import Audit, OpenFact
from ctxwatchd.session.ledger.checks import Checks
from ctxwatchd.session.ledger.messages import Message, Messages, Occasion
from ctxwatchd.session.ledger.plans import Plans
from ctxwatchd.session.ledger.queue import Queue
from ctxwatchd.session.ledger.replies import KeptReply, Replies
from ctxwatchd.session.ledger.rules import Rules
from ctxwatchd.session.ledger.summary import KeptSummary, parts_of
from ctxwatchd.session.ledger.takeover import Notes, inherited_todos, skill_in, take_over, weigh_offer
from ctxwatchd.session.ledger.tasks import Earlier, Task
from ctxwatchd.session.ledger.titles import TITLE_CHARS, best_title
from ctxwatchd.session.ledger.typed import Boilerplate
from ctxwatchd.session.ledger.typed import parts_of as typed_parts
from ctxwatchd.session.ledger.work import Work
from ctxwatchd.session.moment import Moment
from ctxwatchd.session.observer import Observer
from ctxwatchd.shell.progress import did_not_start, is_throwaway
from ctxwatchd.text.sentences import shorten

_MAX_PROMPT_STEPS = 200  # as far back as a rewind can reach
_MAX_AUDITS = 50
_MAX_DROPPED = 30
_MAX_ANSWERS = 8  # to one set of questions
_MAX_DECISIONS = 20
_MAX_TASK_FILES = 20
_FACT_CHARS = 300


class Decision(Struct, frozen=True, array_like=True):
    text: str
    line: int
    by: Literal["user", "agent"]
    step: int = 0


class Ledger(Observer):
    messages: Messages = field(default_factory=Messages)
    replies: Replies = field(default_factory=Replies)
    rules: Rules = field(default_factory=Rules)
    task: Task = field(default_factory=Task)
    earlier: Earlier = field(default_factory=Earlier)
    plans: Plans = field(default_factory=Plans)
    work: Work = field(default_factory=Work)
    checks: Checks = field(default_factory=Checks)
    queue: Queue = field(default_factory=Queue)
    boilerplate: Boilerplate = field(default_factory=Boilerplate)
    notes: Notes = field(default_factory=Notes)
    errand: str = ""  # the skill of ours that this turn runs, which is no part of the work
    decided: list[Decision] = field(default_factory=list)  # in earlier tasks, for the project's memory
    summary: KeptSummary | None = None
    audits: list[Audit] = field(default_factory=list)
    dropped: list[OpenFact] = field(default_factory=list)
    step: int = 0
    prompt_steps: list[int] = field(default_factory=list)
    occasion: Occasion = "request"  # what a prompt would be if it came now
    replied_in: int = 0  # the request in which the agent last spoke
    stopped_by: str = ""  # the API error that ended the last turn

    def headline(self) -> str:
        """The present task in one line."""
        task = self.task
        doing = [todo.text for todo in self.open_tasks() if todo.status == "in_progress"]
        todo = doing[0] if doing and self.plans.changed >= task.step else ""
        said = self.messages.since(max(task.step, task.named_from))
        return best_title(task.given_title, said, self.replies.since(task.step), task.files, todo)

    def said(self) -> list[Message]:
        """The user's messages in the present task."""
        return self.messages.since(self.task.step)

    def requests(self) -> list[Message]:
        """Those that the present work answers."""
        return tasks.open_requests(self.said())

    def open_tasks(self) -> list[Todo]:
        return self.plans.open()

    def finished_tasks(self) -> list[Todo]:
        return self.plans.finished()

    def is_blank(self) -> bool:
        """As when no text may be stored. The session's calls then hold digests, which are not worth showing."""
        return not self.step and not self.summary

    def last_word(self) -> KeptReply | None:
        """The agent's newest reply, if nothing has happened since."""
        last = self.replies.kept[-1] if self.replies.kept else None
        return last if last and last.closing and last.step == self.step else None

    def open_facts(self, failures: list[KnownFailure]) -> list[OpenFact]:
        """What a summary must not lose."""
        since = max(self.work.commits[-1].step if self.work.commits else 0, self.task.step)
        files = (path for path, file in self.work.files.items() if file.step > since and not file.by_subagent)
        return [
            *(OpenFact("instruction", rule.text) for rule in self.rules.kept),
            *(OpenFact("task", todo.text) for todo in self.open_tasks() if self.plans.changed >= self.task.step),
            *(OpenFact("task", text) for text in inherited_todos(self)),
            *(OpenFact("failure", failure.name) for failure in failures if failure.line >= self.task.line),
            *(OpenFact("file", path) for path in files),
        ]

    def still_dropped(self, failures: list[KnownFailure]) -> list[OpenFact]:
        """What the last summary lost, less what has been settled or withdrawn since."""
        standing = self.open_facts(failures) if self.dropped else []
        return [fact for fact in self.dropped if fact in standing]

    def decisions(self) -> list[Decision]:
        """The user's answers and the agent's stated choices, newest first. A diagnosis is none."""
        return [*self.decided, *self._decisions()][::-1][:_MAX_DECISIONS]

    def on_prompt(self, text: str, at: Moment) -> None:
        self.prompt_steps = [*self.prompt_steps[1 - _MAX_PROMPT_STEPS :], self.step + 1]
        if not self.queue.repeats(text):
            self._read(text, at)

    def on_queued(self, queued: Queued, at: Moment) -> None:
        for text in self.queue.update(queued):
            self.occasion = "aside"
            self._read(text, at)

    def on_note(self, text: str, own_id: str, at: Moment, *, asked: bool) -> None:
        """A note of ours that a hook brought, or that the agent `asked` for."""
        if (handover := read_handover(text)) and handover.session not in filter(None, (own_id, self.notes.taken)):
            # A session with work of its own may only have wanted a look.
            if asked and (self.errand == "ctx-resume" or not (self.task.files or self.earlier.kept)):
                self.errand = ""
                take_over(self, handover, at, keeping=self.said()[-1:])
            else:
                self.notes.offered = text
                weigh_offer(self, at)

    def on_reply(self, text: str, at: Moment) -> None:
        if not self.errand and (text := text.strip()):
            self.step += 1
            self.occasion, self.stopped_by, self.replied_in = "request", "", at.request
            self.replies.add(KeptReply(text, self.step, at.line))
            self.queue.read = []
            for last in self.messages.kept[-1:]:
                last.answered = False

    def on_call(self, call: Call, at: Moment) -> None:
        self.occasion, self.stopped_by = "aside", ""
        if call.is_ours:
            return
        self.errand = "" if call.kind == "edit" else self.errand
        for account in filter(None, (self.summary, self.notes.inherited)):
            account.calls_since += 1
        if call.kind in ("plan", "ask"):
            return
        for last in self.messages.kept[-1:]:
            last.calls, last.answered = last.calls + 1, False
        for reply in self.replies.kept[-1:]:
            reply.closing &= reply.step != self.step
            reply.calls += 1

    def on_result(self, call: Call, result: ToolResult, verdict: Verdict, at: Moment) -> None:
        worked = verdict.failure is None and result.outcome in ("ok", "unknown")
        if call.subagent:
            if worked:
                self._edited(self.work.on_success(call, self.step))
            return
        if call.kind == "plan" or call.is_ours:
            return
        self.step += 1
        if result.user_text:
            self._hear_in_result(call, result, at)
        if call.kind == "ask":
            return
        changed = self.work.on_result(call, result, verdict, self.step, at)
        self._edited(changed)
        if changed and self.notes.offered:
            weigh_offer(self, at)
        for path in changed:
            self.checks.cycle.on_edit(path)
        has_run = result.outcome != "refused" and (result.outcome != "running" or verdict.failure)
        if has_run and (checks := call.command.checks) and not is_throwaway(call.target):
            names_tests = bool(verdict.failure and verdict.failure.tests)
            passed = verdict.passed if worked else False
            if not names_tests and did_not_start(result.text):
                passed = None
            self.checks.record(checks, passed, names_tests, at.edits, self.step)

    def on_plan(self, plan: Plan, at: Moment) -> None:
        self.plans.update(plan, self.step, at.line)
        prose, said = self.plans.prose, self.messages.last_typed()
        if not (prose and plan.approved):
            return
        # Some agents hand an approved plan back as a prompt. Its words are the agent's, not the user's.
        if plan.text and said and said.step == self.step and prose.title in said.text:
            said.text, said.form, said.cut_items = said.text.partition(prose.title)[0].rstrip("#:* \n"), "typed", 0
            self.rules.withdraw(said.step)
        if (requests := self.requests()) and self.task.edited_turns and requests[0] is not self.said()[0]:
            self.retire(requests[0])
        self.on_title(prose.title.removeprefix("Plan: "))

    def on_title(self, title: str) -> None:
        """The agent's own name for the session. It counts only for the task during which it was written."""
        self.task.given_title = shorten(title, TITLE_CHARS)

    def on_turn_end(self, end: TurnEnd, at: Moment) -> None:
        self.stopped_by = end.error or self.stopped_by
        if end.interrupted:
            self.occasion = "interruption"
        elif self.occasion != "interruption":
            self.occasion = "request"
            if not end.error and (last := self.last_word()):
                self._turn_finished(last)

    def on_compaction(self, compaction: Compaction, at: Moment) -> None:
        self.dropped, self.stopped_by = [], ""

    def audit(self, text: str, failures: list[KnownFailure], at: Moment) -> None:
        """Takes in a compaction's summary, and notes what it left out."""
        if not text.strip():
            return
        facts, lowered = self.open_facts(failures), text.lower()
        lost = [fact for fact in facts if not fact.is_in(lowered)]
        self.dropped = lost[:_MAX_DROPPED]
        audit = Audit(at.line, len(facts), len(facts) - len(lost), sum(fact.kind == "instruction" for fact in lost))
        self.audits = [*self.audits[1 - _MAX_AUDITS :], audit]
        self.summary = KeptSummary(parts_of(text), self.step, at.line)

    def on_rewind(self, rewind: Rewind, at: Moment) -> None:
        """Files and commits stay: they may still be on disk."""
        withdrawn = self.prompt_steps[-rewind.prompts :] if rewind.prompts > 0 else []
        if not withdrawn:
            return
        del self.prompt_steps[-len(withdrawn) :]
        step = withdrawn[0]
        for part in (self.messages, self.rules, self.plans, self.work):
            part.withdraw(step)
        self.replies.keep([reply for reply in self.replies.kept if reply.step < step])
        self.decided = [decision for decision in self.decided if decision.step < step]
        if self.task.step >= step:
            standing = [past for past in self.earlier.kept if past.step < step]
            self.task = Task(standing[-1].step, standing[-1].line, standing[-1].title) if standing else Task()
            self.earlier.kept = standing[:-1]
        else:
            self.task.turning = self.task.named_from = 0
        if self.notes.inherited and self.notes.inherited.step >= step:
            self.notes = Notes()
        if self.summary and self.summary.step >= step:
            self.summary, self.dropped = None, []
        self.occasion, self.stopped_by = "request", ""
        # The next prompt answers the reply that now stands last.
        if self.replies.kept and self.replies.kept[-1].step == step - 1:
            self.step = self.replies.kept[-1].step = self.step + 1

    def _read(self, text: str, at: Moment) -> None:
        before = self.last_word()
        occasion, self.occasion, self.stopped_by = self.occasion, "request", ""
        if before and occasion == "request":
            self._turn_finished(before)
        self.errand, text = skill_in(text)
        if self.errand and not (text and self.errand == "ctx-resume"):
            return
        if handover := read_handover(text):
            take_over(self, handover, at)
            text, occasion, before = handover.own_words, "aside" if handover.said else "request", None
            if not text:
                return
        text, wrapper = self.boilerplate.take_out(text)
        if wrapper:
            self.rules.forget(wrapper)
        words, form, pasted = typed_parts(text)
        message = Message(words, occasion, self.step + 1, at.line, form, pasted)
        if before:
            message.give_context(before.text)
        self._hear(message, before.text if before else "")
        if not self.errand:
            weigh_offer(self, at)

    def _turn_finished(self, reply: KeptReply) -> None:
        if self.summary and self.summary.calls_since:
            self.summary.turn_finished = True
        if self.notes.is_untouched:
            return  # it has only said where the work stands
        if self.notes.inherited and self.notes.inherited.calls_since:
            self.notes.inherited.turn_finished = True
        for last in self.messages.kept[-1:]:
            if not last.answered and not last.calls:
                self.rules.hear_reply(last, reply.text)
            self.task.edited_turns += bool(last.edits) and not last.answered
            last.answered = True

    def _edited(self, paths: list[str]) -> None:
        if not paths:
            return
        names, step, self.task.turning = list(map(short_path, paths)), self.task.turning, 0
        self.notes.was_open = False
        held, self.task.on_hold = self.task.on_hold, []
        if held and not set(names).isdisjoint(self.earlier.kept[-1].files):
            self.rules.kept = sorted([*held, *self.rules.kept], key=lambda rule: rule.step)
        if step and self.task.files and set(names).isdisjoint(self.task.files):
            for opener in self.messages.since(step)[:1]:
                self.retire(opener)
        self.task.files = [*dict.fromkeys([*self.task.files, *names])][-_MAX_TASK_FILES:]
        for last in self.messages.kept[-1:]:
            last.edits += 1
        for reply in self.replies.kept[-1:]:
            reply.edits += 1

    def _hear(self, message: Message, reply: str = "") -> None:
        self.step += 1
        said, opens_session = self.said(), not self.messages.kept
        if said and message.resends(said[-1]):
            self.messages.withdraw(said[-1].step)
            self.rules.withdraw(said[-1].step)
            last = said.pop()
            message.occasion, message.context = last.occasion, message.context or last.context
        elif said:
            message.complains = tasks.complains(message, said[-1])
            committed = bool(self.work.commits) and self.work.commits[-1].step > said[-1].step
            change = tasks.change_of_subject(message, self.task, said, reply, committed=committed)
            moves_on = said[-1].answered and not message.complains and (said[-1].edits or cues.ORDER(message.text))
            if change == "sure":
                self.retire(message)
            elif moves_on and message.names_a_subject:
                self.task.named_from = message.step
            if change == "if other files" and not self.task.turning:
                self.task.turning = message.step
        plan = self.plans.prose
        message.amends_plan = bool(plan and not plan.approved and said and plan.step >= said[-1].step)
        self.messages.add(message)
        self.rules.hear(message, opens_session=opens_session)
        if self.messages.is_full():
            self.messages.trim([*self.said()[:1], *self.requests()[-6:]])

    def _hear_in_result(self, call: Call, result: ToolResult, at: Moment) -> None:
        if result.outcome == "refused":
            words, form, pasted = typed_parts(result.user_text)
            self._hear(Message(words, "refusal", self.step + 1, at.line, form, pasted, context=shorten(call.label, 80)))
            return
        answers = result.user_text.split("\n")
        if not all(" → " in answer for answer in answers) or len(answers) > _MAX_ANSWERS:
            answers = [f"{shorten(call.target, _FACT_CHARS)} → {result.user_text}"]
        for answer in answers:
            self._hear(Message(answer, "answer", self.step + 1, at.line))

    def _decisions(self) -> list[Decision]:
        answers = (one for one in self.said() if one.occasion == "answer" and one.decides)
        found = [Decision(shorten(one.text, _FACT_CHARS), one.line, "user", one.step) for one in answers]
        for reply in self.replies.since(self.task.step):
            found += (Decision(text, reply.line, "agent", reply.step) for text in replies.choices(reply.text))
        return sorted(found, key=lambda decision: decision.step)

    def retire(self, opener: Message) -> None:
        task, said = self.task, [message for message in self.said() if message.step < opener.step]
        told = [reply for reply in self.replies.since(task.step) if reply.step < opener.step]
        commits = [commit.subject for commit in self.work.commits if task.step < commit.step < opener.step]
        rules = self.rules.retire(opener.step)
        todos = [todo.text for todo in self.open_tasks() if task.step <= self.plans.changed < opener.step]
        self.earlier.add(tasks.past_task(task, said, told, commits=commits, rules=rules, todos=todos))
        self.decided = [*self.decided, *(one for one in self._decisions() if one.step < opener.step)][-_MAX_DECISIONS:]
        self.replies.keep(self.replies.since(opener.step - 1))
        self.notes.was_open = False
        self.task = Task(opener.step, opener.line, on_hold=[] if commits or opener.edits else rules)
