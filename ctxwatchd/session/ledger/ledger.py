"""Gathers the facts for the recovery note as events arrive. It only files them: ranking waits until a note is written.

A step is one message, reply or result. Steps order the facts, since a fork's inherited history has no line numbers.
"""

from typing import Literal

from msgspec import Struct, field

from ctxwatchd.events import Compaction, Plan, Rewind, Task, ToolResult, TurnEnd
from ctxwatchd.notes.readback import Handover, read_handover
from ctxwatchd.session.calls import Call
from ctxwatchd.session.failures.records import KnownFailure, Verdict
from ctxwatchd.session.ledger.audit import Audit, OpenFact
from ctxwatchd.session.ledger.checks import Checks
from ctxwatchd.session.ledger.messages import Correction, Message, Messages, Occasion
from ctxwatchd.session.ledger.plans import Plans
from ctxwatchd.session.ledger.replies import KeptReply, Replies, ending, options_named
from ctxwatchd.session.ledger.summary import KeptSummary, Part, bounded, parts_of
from ctxwatchd.session.ledger.work import Work
from ctxwatchd.session.moment import Moment
from ctxwatchd.session.observer import Observer
from ctxwatchd.text.sentences import is_question, length, shorten
from ctxwatchd.text.terms import share_in, terms

__all__ = ["Audit", "Correction", "Decision", "Ledger"]

_LOOKING = ("read", "search")  # a miss here is an answer, not a failure
_HEADLINE_CHARS = 120
_MAX_PROMPT_STEPS = 200  # as far back as a rewind can reach
_MAX_AUDITS = 50
_MAX_DROPPED = 30
_MAX_ANSWERS = 8  # to one set of questions
_MAX_DECISIONS = 20
_FACT_CHARS = 300
_NEEDS_CONTEXT_LENGTH = 100  # a longer prompt explains itself
_ACKNOWLEDGEMENT_LENGTH = 200
_SAME_CHOICE = 0.7  # of its terms


class Decision(Struct, frozen=True):
    text: str
    line: int
    by: Literal["user", "agent"]


class Ledger(Observer):
    messages: Messages = field(default_factory=Messages)
    replies: Replies = field(default_factory=Replies)
    plans: Plans = field(default_factory=Plans)
    work: Work = field(default_factory=Work)
    checks: Checks = field(default_factory=Checks)
    summary: KeptSummary | None = None
    audits: list[Audit] = field(default_factory=list)
    dropped: list[OpenFact] = field(default_factory=list)

    step: int = 0
    prompt_steps: list[int] = field(default_factory=list)
    occasion: Occasion = "request"  # what a prompt would be if it came now
    replied_in: int = 0  # the request in which the agent last spoke
    edited: bool = False  # since the last prompt
    stopped_by: str = ""  # the API error that ended the last turn

    def headline(self) -> str:
        """The current task in one line."""
        request, plan = self.messages.request(), self.plans.prose
        chosen = next((m for m in reversed(self.messages.follow_ups()) if m.picks_option), None)
        if chosen and not (plan and plan.approved and plan.step >= chosen.step):
            return shorten(chosen.context.lstrip("0123456789)| "), _HEADLINE_CHARS)
        if plan and plan.approved and (not request or request.thin or plan.step >= request.step):
            return plan.title
        return shorten(request.text, _HEADLINE_CHARS) if request else ""

    def open_tasks(self) -> list[Task]:
        return self.plans.open()

    def finished_tasks(self) -> list[Task]:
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
        binding = (message for message in self.messages.kept if message.is_instruction())
        said = {m.rules() or m.text: m.step for m in binding}
        committed = self.work.commits[-1].step if self.work.commits else 0
        files = (path for path, file in self.work.files.items() if file.step > committed and not file.by_subagent)
        return [
            *(OpenFact("instruction", shorten(text, _FACT_CHARS), step) for text, step in said.items()),
            *(OpenFact("task", task.text) for task in self.open_tasks()),
            *(OpenFact("failure", failure.name) for failure in failures),
            *(OpenFact("file", path) for path in files),
        ]

    def still_dropped(self, failures: list[KnownFailure]) -> list[OpenFact]:
        """What the last summary lost, less what has been settled or withdrawn since."""
        if not self.dropped:
            return []
        standing = self.open_facts(failures)
        steps = [fact.step for fact in standing]
        return [fact for fact in self.dropped if fact in standing or (fact.step and fact.step in steps)]

    def decisions(self) -> list[Decision]:
        """The user's answers, and then the choices that the agent stated, each newest first. A diagnosis is none."""
        found = [
            Decision(shorten(m.text, _FACT_CHARS), m.line, "user")
            for m in reversed(self.messages.kept)
            if m.occasion == "answer"
        ]
        known: dict[str, bool] = {}
        for text, line in self.replies.choices():
            if share_in(words := terms(text), known) < _SAME_CHOICE:
                known |= words
                found.append(Decision(text, line, "agent"))
        return found[:_MAX_DECISIONS]

    def repeated_corrections(self) -> list[Correction]:
        return self.messages.repeated()

    def on_prompt(self, text: str, at: Moment) -> None:
        answered = self.last_word()
        self.prompt_steps.append(self.step + 1)
        del self.prompt_steps[:-_MAX_PROMPT_STEPS]
        occasion, self.occasion, self.stopped_by = self.occasion, "request", ""
        self.edited = False
        if answered and self.messages.kept and not (before := self.messages.kept[-1]).calls:
            before.acknowledged = length(answered.text) <= _ACKNOWLEDGEMENT_LENGTH and not is_question(answered.text)
        if answered and occasion == "request":
            self._turn_finished()
        if handover := read_handover(text):
            self._take_over(handover, at)
            text, occasion = handover.own_words, "aside" if handover.said else "request"
            if not text:
                return
        if not answered or length(text) >= _NEEDS_CONTEXT_LENGTH or text.startswith("/"):
            self._hear(text, occasion, at)
        elif options := options_named(answered.text, text):
            self._hear(text, occasion, at, options, picks_option=True)
        else:
            self._hear(text, occasion, at, ending(answered.text))

    def on_reply(self, text: str, at: Moment) -> None:
        if text := text.strip():
            self.step += 1
            self.occasion, self.stopped_by = "request", ""
            self.replied_in = at.request
            self.replies.add(KeptReply(text, self.step, at.line, acted_on=self.edited))

    def on_call(self, call: Call, at: Moment) -> None:
        self.occasion, self.stopped_by = "aside", ""
        if call.kind not in ("plan", "ask") and (reply := self.last_word()):
            reply.closing, reply.before_edit = False, call.kind == "edit"
        if call.kind == "edit":
            self.edited = True
            self.replies.on_edit(self.step)
        if self.messages.kept:
            self.messages.kept[-1].calls += 1
        if self.summary:
            self.summary.calls_since += 1

    def on_result(self, call: Call, result: ToolResult, verdict: Verdict, at: Moment) -> None:
        worked = verdict.failure is None and result.outcome in ("ok", "unknown")
        if call.subagent:
            if worked:
                self.work.on_success(call, self.step)
            return
        if call.kind == "plan":
            return
        self.step += 1
        if result.user_text:
            self._hear_in_result(call, result, at)
        if call.kind != "ask":
            self._file(call, result, verdict, worked, at)

    def on_plan(self, plan: Plan, at: Moment) -> None:
        self.plans.update(plan, self.step)
        prose, said = self.plans.prose, self.messages.last_typed()
        # Some agents hand an approved plan back as a prompt. Its words are the agent's, not the user's.
        just_typed = said and said.step == self.step and not said.calls
        if plan.text and plan.approved and prose and said and just_typed and prose.title in said.text:
            said.text = said.text.partition(prose.title)[0].rstrip("# \n") + f" {prose.title}"

    def on_turn_end(self, end: TurnEnd, at: Moment) -> None:
        self.stopped_by = end.error or self.stopped_by
        if end.interrupted:
            self.occasion = "interruption"
        elif self.occasion != "interruption":
            self.occasion = "request"
            if not end.error and self.last_word():
                self._turn_finished()

    def on_compaction(self, compaction: Compaction, at: Moment) -> None:
        self.dropped, self.stopped_by = [], ""

    def audit(self, text: str, failures: list[KnownFailure], at: Moment) -> None:
        """Takes in a compaction's summary, and notes what it left out."""
        if not text.strip():
            return
        facts, lowered = self.open_facts(failures), text.lower()
        lost = [fact for fact in facts if not fact.is_in(lowered)]
        self.dropped = lost[:_MAX_DROPPED]
        self.audits = [*self.audits[1 - _MAX_AUDITS :], Audit(at.line, len(facts), len(facts) - len(lost))]
        self.summary = KeptSummary("compaction", parts_of(text), self.step, at.line)

    def on_rewind(self, rewind: Rewind, at: Moment) -> None:
        """Files and commits stay: they may still be on disk."""
        withdrawn = self.prompt_steps[-rewind.prompts :] if rewind.prompts > 0 else []
        if not withdrawn:
            return
        del self.prompt_steps[-len(withdrawn) :]
        step = withdrawn[0]
        for part in (self.messages, self.replies, self.plans):
            part.withdraw(step)
        self.work.trail.clear()
        self.work.refused = [old for old in self.work.refused if old.step < step]
        self.work.commands = {text: run for text, run in self.work.commands.items() if run.step < step}
        if self.summary and self.summary.step >= step:
            self.summary, self.dropped = None, []
        self.occasion, self.stopped_by = "request", ""
        # The next prompt answers the reply that now stands last.
        if self.replies.kept and self.replies.kept[-1].step == step - 1:
            self.step = self.replies.kept[-1].step = self.step + 1

    def _turn_finished(self) -> None:
        if self.summary and self.summary.calls_since:
            self.summary.turn_finished = True

    def _hear(self, text: str, occasion: Occasion, at: Moment, context: str = "", picks_option: bool = False) -> None:
        self.step += 1
        self.messages.add(Message(text, occasion, self.step, at.line, context, picks_option))

    def _hear_in_result(self, call: Call, result: ToolResult, at: Moment) -> None:
        if result.outcome == "refused":
            refused = shorten(call.target, 80) if call.kind == "shell" else f"{call.name} {call.target.split('/')[-1]}"
            self._hear(result.user_text, "refusal", at, shorten(refused, 80))
            return
        answers = result.user_text.split("\n")
        if not all(" → " in answer for answer in answers) or len(answers) > _MAX_ANSWERS:
            answers = [result.user_text]
        for answer in answers:
            self._hear(answer, "answer", at, "" if " → " in answer else shorten(call.target, _FACT_CHARS))

    def _take_over(self, handover: Handover, at: Moment) -> None:
        for said in handover.said:
            self.step += 1
            context = shorten(said.context, 2 * _FACT_CHARS)
            self.messages.add(Message(said.text, said.occasion, self.step, at.line, context, context[:1].isdigit(), 1))
        self.step += 1
        self.summary = KeptSummary(
            "note", bounded([Part(*passage) for passage in handover.passages.items()]), self.step, at.line
        )

    def _file(self, call: Call, result: ToolResult, verdict: Verdict, worked: bool, at: Moment) -> None:
        failure = verdict.failure
        self.work.follow(call, "failed" if failure else result.outcome, self.step)
        if call.kind in _LOOKING:
            if worked:
                self.work.on_look(call, self.step)
            return
        if result.outcome == "running" and not failure:
            return
        if result.outcome == "refused":
            if call.kind in ("shell", "edit") and not result.user_text:
                self.work.on_refusal(call, self.step)
            return
        if call.command_line:
            self.work.on_output(call, result, worked, self.step, at)
        for path in self.work.on_success(call, self.step) if worked else ():
            self.checks.cycle.on_edit(path)
        if checks := call.command.checks:
            self.checks.record(checks, verdict.passed if worked else False, bool(failure and failure.tests), at.edits)
