"""The dialogue as Markdown: what was said and which tools ran, without thinking or tool output."""

import datetime
import re
from collections import deque
from collections.abc import Sequence

from ctxwatchd import events as ev
from ctxwatchd.session.view import View
from ctxwatchd.text.clean import label, one_line
from ctxwatchd.text.markdown import block, code, inline
from ctxwatchd.text.secrets.answers import Answers

_MAX_MESSAGE_CHARS = 20_000
_MAX_TARGET_CHARS = 200
_HEAD_CHARS = 100_000  # the start says what the work was for
_TAIL_CHARS = 900_000  # an editor still opens a file of this size at once
_MAX_OPEN_CALLS = 64
_MAX_SLUG_CHARS = 40
_BAD_ENDS = {"failed": "failed", "timeout": "timed out", "refused": "was refused or interrupted"}


class Dialogue:
    """Give `listen` to a reader. It sees raw events, so it redacts them; do not use it when no text may be stored."""

    def __init__(self) -> None:
        self._head: list[str] = []
        self._tail: deque[str] = deque()
        self._head_chars = self._tail_chars = self._left_out = 0
        self._speaker = ""
        self._calls: dict[str, str] = {}
        self._answers = Answers()

    def listen(self, events: Sequence[ev.Event], line: int, time: str) -> None:
        for event in events:
            self._take(event, label(time, 40)[:16].replace("T", " "))

    def render(self, view: View) -> str:
        facts = ", ".join(filter(None, (view.agent, view.model, view.branch and f"branch {view.branch}")))
        parts = [
            f"# Conversation — {inline(view.task or view.id)}\n",
            f"\n- Session: {code(view.id)} ({inline(facts)}), {view.state}\n",
            f"- Transcript: {code(label(view.transcript, 1_000))}\n",
            *self._head,
            f"\n## {self._left_out:,} entries left out\n" if self._left_out else "",
            *self._tail,
            *(f"\n- No result was recorded for {call}.\n" for call in self._calls.values()),
        ]
        return "".join(parts)

    def _take(self, event: ev.Event, time: str) -> None:
        match event:
            case ev.Prompt():
                self._say("User", self._answers.to_prompt(event.text) or "(an image)", time)
            case ev.Reply(thinking=False):
                self._answers.hear(event.text)
                self._say("Agent", event.text, time)
            case ev.Plan() if event.text:
                self._say("Approved plan" if event.approved else "Proposed plan", event.text, time)
            case ev.Summary():
                self._say("Summary", event.text, time)
            case ev.ToolCall(subagent=False):
                self._call(event, time)
            case ev.ToolResult(subagent=False):
                self._result(event, time)
            case ev.Compaction():
                self._turn_to("The context was compacted", time)
            case ev.Rewind():
                self._calls.clear()
                self._turn_to(f"The user withdrew the last {event.prompts} of the prompts above", time)
            case ev.TurnEnd() if event.error or event.interrupted:
                self._say("Stopped", event.error or "Interrupted by the user.", time)

    def _call(self, call: ev.ToolCall, time: str) -> None:
        if call.kind == "ask":
            self._answers.hear(call.target)
        target = one_line(self._answers.safe(call.target, _MAX_TARGET_CHARS))
        self._calls[call.id] = text = f"{code(label(call.name))} {code(target) if target else ''}".rstrip()
        if len(self._calls) > _MAX_OPEN_CALLS:
            del self._calls[next(iter(self._calls))]
        self._turn_to("Agent", time)
        self._add(f"\n> {text}\n")

    def _result(self, result: ev.ToolResult, time: str) -> None:
        call = self._calls.pop(result.call_id, None)
        if call and result.outcome in _BAD_ENDS:
            self._add(f"\n> {call} {_BAD_ENDS[result.outcome]}.\n")
        if result.user_text:
            self._say("User", self._answers.to_tool(result.user_text), time)

    def _say(self, speaker: str, raw: str, time: str) -> None:
        if raw.strip():
            self._turn_to(speaker, time)
            self._add(f"\n{block(self._answers.safe(raw, _MAX_MESSAGE_CHARS))}\n")

    def _turn_to(self, speaker: str, time: str) -> None:
        if speaker != self._speaker or speaker != "Agent":
            self._speaker = speaker
            self._add(f"\n## {speaker} — {inline(time)}\n" if time else f"\n## {speaker}\n")

    def _add(self, entry: str) -> None:
        if self._head_chars < _HEAD_CHARS:
            self._head.append(entry)
            self._head_chars += len(entry)
            return
        self._tail.append(entry)
        self._tail_chars += len(entry)
        while self._tail_chars > _TAIL_CHARS:
            self._tail_chars -= len(self._tail.popleft())
            self._left_out += 1


def export_name(view: View, *, day: datetime.date, number: int) -> str:
    """`YYMMDD/YYMMDD-NN-desc_CRASH.md`. Only letters and digits of the task reach the name."""
    slug = "-".join(re.findall(r"[^\W_]+", view.task.lower()))
    if len(slug) > _MAX_SLUG_CHARS:
        slug = slug[: _MAX_SLUG_CHARS + 1].rpartition("-")[0] or slug[:_MAX_SLUG_CHARS]
    return f"{day:%y%m%d}/{day:%y%m%d}-{number:02d}-{slug or 'session'}_CRASH.md"
