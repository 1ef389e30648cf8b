"""The lines of `log` as events."""

from collections.abc import Sequence
from typing import Any

from ctxwatchd.agents.base import Decoder
from ctxwatchd.agents.common.errors import failure_events
from ctxwatchd.agents.common.records import as_count, as_milliseconds, as_object, as_text, iso_of
from ctxwatchd.agents.opencode.tools import call_events, job_end, result_events
from ctxwatchd.events import (
    MAX_ID_CHARS,
    Compaction,
    Event,
    Injected,
    Prompt,
    Reply,
    SessionInfo,
    Summary,
    TurnEnd,
    Usage,
)

_INTERRUPTS = ("MessageAbortedError", "aborted")
_LIMIT_ENDINGS = ("-limit", ".quota")  # of the kinds of error in OpenCode 2


class OpenCodeDecoder(Decoder):
    prompt_id: str = ""  # of the message last counted as a turn
    size: int = 0
    automatic: bool | None = None  # of the compaction that was asked for
    summary_id: str = ""
    headless: bool = False

    def feed(self, line: dict[str, Any]) -> Sequence[Event] | None:
        if time := as_milliseconds(line.get("time")):
            self.time = max(self.time, iso_of(time))
        part, message_id = as_object(line.get("part")), as_text(line.get("message"))[:MAX_ID_CHARS]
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
                return result_events(part, subagent=False)
            case "subagent":
                return [*call_events(part, subagent=True), *result_events(part, subagent=True)]
            case "end":
                return self._end(line)
        return self._second(line)

    def _second(self, line: dict[str, Any]) -> Sequence[Event] | None:
        """The kinds of line that only OpenCode 2 gives."""
        text = as_text(line.get("text"))
        match line.get("kind"):
            case "prompt":
                typed = text if line.get("by") == "terminal" else _unquoted(text)
                headless = {"terminal": False, "program": typed != text or None}.get(as_text(line.get("by")))
                return [SessionInfo(headless=headless), Prompt(typed, as_count(line.get("images")))]
            case "notice":
                # The end of a job sets the agent to work again.
                return [end, Reply("", thinking=True)] if (end := job_end(line)) else [Injected(text)]
            case "compaction" if line.get("status") == "completed":
                compaction, self.size = Compaction(line.get("reason") == "auto", self.size or None), 0
                return [compaction, Summary(as_text(line.get("summary")))]
            case "compaction":
                return ()
            case "moved":
                return [SessionInfo(moved_to=as_text(line.get("to")) or None)]
            case "idle" if line.get("outcome") == "failed":
                return _stopped_by(as_object(line.get("error")))
            case "idle":
                return [TurnEnd(interrupted=line.get("outcome") == "interrupted")]
        return None

    def _session(self, line: dict[str, Any]) -> list[Event]:
        # `opencode run` denies itself the tools that would need a person.
        self.headless = '"permission":"plan_enter"' in as_text(line.get("permission"))
        session_id, cwd, version = (as_text(line.get(key)) or None for key in ("id", "directory", "version"))
        is_subagent = bool(line.get("parent"))
        original, created = as_text(line.get("forked_from")) or None, as_milliseconds(line.get("created"))
        return [
            SessionInfo(session_id, cwd, client_version=version, headless=self.headless, is_subagent=is_subagent),
            SessionInfo(session_id, forked_from=original, opened=iso_of(created) if original and created else None),
        ]

    def _from_user(self, message_id: str, part: dict[str, Any]) -> Sequence[Event]:
        if part.get("type") == "compaction":
            self.automatic = part.get("auto") is True
        text = as_text(part.get("text") or part.get("prompt"))  # a command that starts a subagent has the latter
        if not text or part.get("ignored"):
            return ()
        if part.get("synthetic") or message_id == self.prompt_id:
            return [Injected(text)]
        self.prompt_id = message_id
        return [Prompt(_unquoted(text) if self.headless else text)]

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
        if given:
            self.size = given + output
            return [_about(line), Usage(self.size, given, cached, output, includes_output=True)]
        # A failed request has zeros, and so has the message that wraps a `!` command.
        return [Usage(None)] if line.get("finish") and not line.get("error") else ()

    def _end(self, line: dict[str, Any]) -> list[Event]:
        title, error = as_text(line.get("title")), as_object(line.get("error"))
        events: list[Event] = [] if title.startswith(("New session", "Child session")) else [SessionInfo(title=title)]
        if line.get("continued"):
            return events
        if error:
            return events + _stopped_by(error)
        goes_on = line.get("finish") in ("tool-calls", "unknown") or (line.get("finish") and line.get("calls"))
        if line.get("abandoned"):
            return [*events, TurnEnd(interrupted=True)]
        return events if goes_on or (line.get("summary") and self.automatic) else [*events, TurnEnd()]


def _stopped_by(error: dict[str, Any]) -> list[Event]:
    name = as_text(error.get("name"))
    message = as_text(as_object(error.get("data")).get("message")) or name
    if name in _INTERRUPTS:
        return [TurnEnd(interrupted=True)]
    if name.endswith(_LIMIT_ENDINGS):
        return [TurnEnd(error=message, is_limit=True)]
    return failure_events(message, overflow=name == "ContextOverflowError")


def _unquoted(text: str) -> str:
    """`opencode run` quotes its argument again."""
    return text[1:-1].replace('\\"', '"') if len(text) > 2 and text[0] == text[-1] == '"' else text


def _about(line: dict[str, Any]) -> SessionInfo:
    return SessionInfo(model=as_text(line.get("model")) or None, mode=as_text(line.get("mode")) or None)


def _from_model(part: dict[str, Any]) -> list[Event]:
    if part.get("type") == "tool":
        return call_events(part, subagent=False)
    text = as_text(part.get("text"))
    return [Reply(text, thinking=part.get("type") == "reasoning")] if text else []
