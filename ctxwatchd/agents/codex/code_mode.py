"""Code mode: one `exec` call runs a script that calls the real tools, and says "Script completed" whatever they did.

The calls are read from the script, so that they show while in flight. Their results come from the structured
items, which name no call and are matched by command; failing that, from what the script printed.
"""

from typing import Any
from zlib import crc32

from msgspec import Struct, field, json

from ctxwatchd.agents.codex import tools
from ctxwatchd.agents.codex.records import Payload
from ctxwatchd.agents.codex.script import calls_in
from ctxwatchd.agents.common.patches import hunks
from ctxwatchd.agents.common.records import as_object, as_objects, as_text
from ctxwatchd.agents.common.tools import exit_code_of, first_of, remember
from ctxwatchd.events import Change, Event, Injected, Outcome, ToolCall, ToolKind, ToolResult

# An item holds a command's whole output, of which the model is shown about 10,000 tokens at most.
_MAX_SHOWN_CHARS = 32_000
_WRAPPING_CHARS = 400  # by which printed text may exceed the results and still be taken as mere wrapping


class Inner(Struct, array_like=True):
    """A call made by a script."""

    script: str  # the id of the `exec` call; empty once that has ended and left this command running
    kind: ToolKind
    command: int  # a checksum


class CodeMode(Struct):
    waiting: dict[str, Inner] = field(default_factory=dict)
    counted: int = 0  # characters of results given since the last script ended
    structured: bool = False  # whether this file has items

    def start(self, call_id: str, script: str) -> list[Event]:
        events: list[Event] = []
        for number, (name, given) in enumerate(calls_in(script)):
            call, *plan = tools.call_events(f"{call_id[:100]}.{number}", name, given)
            # A command or patch that the script computes is known only from its item.
            if isinstance(call, ToolCall) and (call.kind not in ("shell", "edit") or call.target or call.changes):
                remember(self.waiting, call.id, Inner(call_id[:100], call.kind, _checksum(call.target)))
                events += [call, *plan]
        if not events:
            remember(self.waiting, call_id, Inner(call_id[:100], "other", 0))
            events.append(ToolCall(call_id, "exec", "other", "", script))
        return events

    def command_ended(self, item_id: str, item: Payload) -> list[Event]:
        command, text = tools.command_of(item.command), _shown(item)
        self.counted += len(text)
        call_id = self._claim("shell", _checksum(command))
        result = tools.finished(call_id or item_id, text, exit_code_of(item.exit_code))
        if item.status == "declined":
            result = ToolResult(result.call_id, text, "refused")
        return [result] if call_id else [ToolCall(item_id, "exec_command", "shell", command), result]

    def patch_ended(self, item_id: str, item: Payload) -> list[Event]:
        call_id = self._claim("edit", None)
        outcome: Outcome = "failed" if item.status == "failed" else "refused" if item.status == "declined" else "ok"
        result = ToolResult(call_id or item_id, item.stderr or "", outcome)
        if call_id:
            return [result]
        changes = tuple(_change(path, as_object(change)) for path, change in as_object(item.changes).items())
        return [ToolCall(item_id, "apply_patch", "edit", "", json.encode(item.changes).decode(), changes), result]

    def end(self, call_id: str, output: object) -> list[Event]:
        texts = [output] if isinstance(output, str) else [as_text(part.get("text")) for part in as_objects(output)]
        header, found, first = "".join(texts[:1]).partition("Output:\n")
        printed = [text for text in (first if found else header, *texts[1:]) if text]
        events: list[Event] = []
        if header.startswith("Script running"):
            events += self._leave_running(call_id, header.partition("\n")[0].rpartition(" ")[2][:40])
        else:
            events += self._settle(call_id, header, printed)
        shown, counted = "\n".join(printed), self.counted + sum(len(e.text) for e in events if type(e) is ToolResult)
        self.counted = 0
        return [*events, Injected(shown[counted:])] if len(shown) > counted * 1.2 + _WRAPPING_CHARS else events

    def _leave_running(self, call_id: str, cell: str) -> list[Event]:
        """The script goes on in the background, and items will follow. Its first call gets the id that polls use."""
        results: list[Event] = []
        for key, inner in self._of(call_id):
            inner.script = ""
            if inner.kind in ("shell", "edit") or not results:
                results.append(ToolResult(key, "", "running", job="" if results else cell))
            else:
                results.append(ToolResult(key, "", "unknown"))
        return results

    def _settle(self, call_id: str, header: str, printed: list[str]) -> list[Event]:
        """Results for the calls that no item has answered."""
        calls = self._of(call_id)
        chunks = [chunk for text in printed if text.startswith('{"') and "output" in (chunk := as_object(text))]
        if self.structured:
            chunks = [chunk for chunk in chunks if chunk.get("session_id") is not None]
        error = printed[-1].removeprefix("Script error:\n") if printed and header.startswith("Script failed") else ""
        # A script's exception is blamed on a patch if it names `apply_patch`, else on the first call with no result.
        thrower = next((key for key, inner in calls if inner.kind == "edit" and "apply_patch" in error[:200]), None)
        stopped = not header.startswith(("Script completed", "Script failed"))
        results: list[Event] = []
        for key, inner in calls:
            if inner.kind in ("shell", "poll") and chunks:
                result = _from_chunk(key, chunks.pop(0))
            elif stopped:
                result = ToolResult(key, "", "refused")
            elif error and inner.kind != "plan" and thrower in (None, key):
                result, stopped = ToolResult(key, error, "failed"), True
            else:
                untold = inner.kind in ("shell", "poll") or (inner.kind == "edit" and self.structured)
                text = "\n".join(printed) if len(calls) == 1 and not self.counted else ""
                result = ToolResult(key, text, "unknown" if untold else "ok")
            results.append(result)
            if result.outcome == "running" and inner.kind == "shell":
                inner.script = ""
            else:
                del self.waiting[key]
        return results

    def _of(self, call_id: str) -> list[tuple[str, Inner]]:
        return [(key, inner) for key, inner in self.waiting.items() if inner.script == call_id[:100]]

    def _claim(self, kind: ToolKind, command: int | None) -> str:
        """The call that an item answers. Those of a script that still runs come before those left in the background."""
        self.structured = True
        fitting = [
            key for key, inner in self.waiting.items() if inner.kind == kind and command in (None, inner.command)
        ]
        key = min(fitting, key=lambda key: not self.waiting[key].script, default="")
        self.waiting.pop(key, None)
        return key


def _checksum(command: str) -> int:
    return crc32(command.encode("utf-8", "replace"))


def _shown(item: Payload) -> str:
    text = item.aggregated_output or ""
    half = _MAX_SHOWN_CHARS // 2
    return text if len(text) <= _MAX_SHOWN_CHARS else f"{text[:half]}\n{text[-half:]}"


def _from_chunk(call_id: str, chunk: dict[str, Any]) -> ToolResult:
    text, code = as_text(chunk.get("output")), exit_code_of(chunk.get("exit_code"))
    if code is None and (job := first_of(chunk, "session_id")):
        return ToolResult(call_id, text, "running", job=job)
    return tools.finished(call_id, text, code)


def _change(path: str, change: dict[str, Any]) -> Change:
    if change.get("type") == "update":
        return hunks(as_text(change.get("move_path")) or path, as_text(change.get("unified_diff")).split("\n"))
    return Change(path, new=as_text(change.get("content")), deletes=change.get("type") == "delete")
