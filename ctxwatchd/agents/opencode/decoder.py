"""The lines of `log` as events."""

from collections.abc import Sequence
from typing import Any

from ctxwatchd.agents.base import Decoder
from ctxwatchd.agents.common import tools
from ctxwatchd.agents.common.errors import failure_events
from ctxwatchd.agents.common.records import as_count, as_milliseconds, as_object, as_text, iso_of
from ctxwatchd.events import (
    Compaction,
    Event,
    Injected,
    Prompt,
    Reply,
    SessionInfo,
    Summary,
    ToolResult,
    TurnEnd,
    Usage,
)

_TOOLS: tools.Tools = {
    "bash": ("shell", "command"),
    "read": ("read", "filePath"),
    "grep": ("search", "pattern"),
    "glob": ("search", "pattern"),
    "list": ("search", "path"),
    "webfetch": ("fetch", "url"),
    "websearch": ("fetch", "query"),
    "codesearch": ("fetch", "query"),
    "write": ("edit", "filePath"),
    "edit": ("edit", "filePath"),
    "multiedit": ("edit", "filePath"),
    "patch": ("edit", ""),
    "apply_patch": ("edit", ""),
    "todowrite": ("plan", ""),
    "todoread": ("plan", ""),
    "question": ("ask", ""),
    "plan_exit": ("ask", ""),
    "task": ("delegate", "description"),
    "skill": ("other", "name"),
}
_REFUSALS = ("The user rejected", "The user dismissed", "The user has specified a rule", "Tool execution aborted")
_FOOTER_CHARS = 400


class OpenCodeDecoder(Decoder):
    prompt_id: str = ""  # of the message last counted as a turn
    size: int = 0
    automatic: bool | None = None  # of the compaction that was asked for
    summary_id: str = ""
    headless: bool = False

    def feed(self, line: dict[str, Any]) -> Sequence[Event] | None:
        if time := as_milliseconds(line.get("time")):
            self.time = max(self.time, iso_of(time))
        part, message_id = as_object(line.get("part")), as_text(line.get("message"))[: tools.MAX_ID_CHARS]
        match line.get("kind"):
            case "session":
                return self._session(line)
            case "part" if line.get("role") == "user":
                return self._from_user(message_id, part)
            case "part" if line.get("summary"):
                return self._summary(message_id, part)
            case "part":
                return [_about(line), *_from_model(part)]
            case "usage":
                # A summary's figure is that of the context which it replaces.
                return () if line.get("summary") else self._usage(line)
            case "result":
                return _results(part, subagent=False)
            case "subagent":
                return [*_call(part, subagent=True), *_results(part, subagent=True)]
            case "end":
                return self._end(line)
        return None

    def _session(self, line: dict[str, Any]) -> list[Event]:
        # `opencode run` denies itself the tools that would need a person.
        self.headless = '"permission":"plan_enter"' in as_text(line.get("permission"))
        session_id, cwd, version = (as_text(line.get(key)) or None for key in ("id", "directory", "version"))
        is_subagent = bool(line.get("parent"))
        return [SessionInfo(session_id, cwd, client_version=version, headless=self.headless, is_subagent=is_subagent)]

    def _from_user(self, message_id: str, part: dict[str, Any]) -> Sequence[Event]:
        if part.get("type") == "compaction":
            self.automatic = part.get("auto") is True
        text = as_text(part.get("text") or part.get("prompt"))  # a command that starts a subagent has the latter
        if not text or part.get("ignored"):
            return ()
        if part.get("synthetic") or message_id == self.prompt_id:
            return [Injected(text)]
        self.prompt_id = message_id
        if self.headless and len(text) > 2 and text[0] == text[-1] == '"':  # it quotes its argument again
            text = text[1:-1].replace('\\"', '"')
        return [Prompt(text)]

    def _summary(self, message_id: str, part: dict[str, Any]) -> Sequence[Event]:
        text = as_text(part.get("text"))
        if part.get("type") != "text" or not text or message_id == self.summary_id:
            return ()
        compaction = Compaction(self.automatic, self.size or None)
        self.summary_id, self.size = message_id, 0
        return [compaction, Summary(text)]

    def _usage(self, line: dict[str, Any]) -> Sequence[Event]:
        tokens = as_object(line.get("tokens"))
        cache = as_object(tokens.get("cache"))
        cached = as_count(cache.get("read"))
        given = as_count(tokens.get("input")) + cached + as_count(cache.get("write"))
        output = as_count(tokens.get("output")) + as_count(tokens.get("reasoning"))
        if given and output:
            self.size = given + output
            return [_about(line), Usage(self.size, given, cached, output, includes_output=True)]
        # A failed request has zeros, and so has the message that wraps a `!` command.
        return [Usage(None)] if line.get("finish") and not line.get("error") else ()

    def _end(self, line: dict[str, Any]) -> list[Event]:
        title, error = as_text(line.get("title")), as_object(line.get("error"))
        events: list[Event] = [] if title.startswith(("New session", "Child session")) else [SessionInfo(title=title)]
        name = as_text(error.get("name"))
        if name == "MessageAbortedError":
            return [*events, TurnEnd(interrupted=True)]
        if error:
            message = as_text(as_object(error.get("data")).get("message")) or name
            return events + failure_events(message, overflow=name == "ContextOverflowError")
        goes_on = line.get("finish") in ("tool-calls", "unknown") or (line.get("finish") and line.get("calls"))
        if line.get("abandoned"):
            return [*events, TurnEnd(interrupted=True)]
        return events if goes_on or (line.get("summary") and self.automatic) else [*events, TurnEnd()]


def _about(line: dict[str, Any]) -> SessionInfo:
    return SessionInfo(model=as_text(line.get("model")) or None, mode=as_text(line.get("mode")) or None)


def _from_model(part: dict[str, Any]) -> list[Event]:
    if part.get("type") == "tool":
        return _call(part, subagent=False)
    text = as_text(part.get("text"))
    return [Reply(text, thinking=part.get("type") == "reasoning")] if text else []


def _call(part: dict[str, Any], *, subagent: bool) -> list[Event]:
    call_id, name = as_text(part.get("callID")), as_text(part.get("tool"))
    return tools.call_events(_TOOLS, call_id, name, part.get("input"), subagent=subagent)


def _results(part: dict[str, Any], *, subagent: bool) -> list[Event]:
    call_id, text = as_text(part.get("callID")), as_text(part.get("output") or part.get("error"))
    if part.get("status") == "error":
        if text.startswith(_REFUSALS):
            said = text.partition("feedback: ")[2]
            return [
                ToolResult(
                    call_id, text, "refused", by_rule="specified a rule" in text, user_text=said, subagent=subagent
                )
            ]
        return [ToolResult(call_id, text, "failed", subagent=subagent)]
    if part.get("status") != "completed":
        return []  # the client was killed, and the call may be half done
    if part.get("tool") == "bash":
        return [_shell_result(call_id, text, tools.exit_code_of(part.get("exit")))]
    answers = part.get("answers")
    rows = [row for row in answers if isinstance(row, list)] if isinstance(answers, list) else []
    said = "\n".join(", ".join(map(as_text, row)) for row in rows)
    return [ToolResult(call_id, text, user_text=said, images=as_count(part.get("images")), subagent=subagent)]


def _shell_result(call_id: str, text: str, code: int | None) -> ToolResult:
    """A failing command has the status `completed`."""
    footer = text[-_FOOTER_CHARS:].partition("_metadata>")[2]
    if "exceeding timeout" in footer:
        return ToolResult(call_id, text, "timeout")
    if "User aborted the command" in footer:
        return ToolResult(call_id, text, "refused")
    return ToolResult(call_id, "" if text == "(no output)" else text, "failed" if code else "ok", code)
