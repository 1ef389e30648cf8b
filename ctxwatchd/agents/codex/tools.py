"""Codex's direct tool calls, and the headers on their outputs, which are the only sign of a failure."""

import re
import shlex
from typing import Any

from msgspec.structs import replace

from ctxwatchd.agents.common import tools
from ctxwatchd.agents.common.patches import PATCH_START, changes_in
from ctxwatchd.agents.common.records import as_object, as_objects, as_text, text_of
from ctxwatchd.events import Event, Outcome, ToolCall, ToolKind, ToolResult

TOOLS: tools.Tools = {
    "exec_command": ("shell", "cmd"),
    "shell_command": ("shell", "command"),
    "shell": ("shell", "command"),
    "local_shell": ("shell", "command"),
    "container.exec": ("shell", "command"),
    "write_stdin": ("poll", "session_id"),
    "wait": ("poll", "cell_id"),
    "wait_agent": ("poll", ""),
    "apply_patch": ("edit", ""),
    "read_file": ("read", "file_path"),
    "view_image": ("read", "path"),
    "grep_files": ("search", "pattern"),
    "list_dir": ("search", "dir_path"),
    "web_search": ("fetch", "query url"),
    "update_plan": ("plan", ""),
    "request_user_input": ("ask", ""),
    "request_user_input_async": ("ask", ""),
    "spawn_agent": ("delegate", "task_name message"),
}
_HEADER_CHARS = 20_000  # some versions repeat the whole command in it
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d{1,20})$", re.MULTILINE)
_HEADER_STARTS = ("Chunk ID:", "Command:", "Wall time:", "Exit code:")
_REFUSED = re.compile(r"(?:Wall time: [^\n]{0,30}\n)?aborted\b|[^\n]{0,200}rejected by user")
_FAILED = re.compile(r"[\w ]{1,30} failed\b|failed to |unsupported (?:custom tool )?call|execution error|err: ")
_IN_SANDBOX = re.compile(r"failed in sandbox \w{1,40} with execution error: (?:[^\n]{0,80}?code: (\d{1,3}), stdout: )?")
_TIMEOUT_CODE = 124


def call_events(call_id: str, name: str, given: Any) -> list[Event]:
    if tools.kind_of(TOOLS, name) != "shell":
        return tools.call_events(TOOLS, call_id, name, given)
    arguments = as_object(given)
    command = command_of(arguments.get("cmd") or arguments.get("command"))
    if command.startswith(("apply_patch", "applypatch")) and PATCH_START in command:
        return [ToolCall(call_id, name, "edit", "", command, changes_in(command))]
    return [ToolCall(call_id, name, "shell", command, as_text(given))]


def command_of(command: object) -> str:
    """A command line; of an argument list, the script that it hands to a shell."""
    if not isinstance(command, list):
        return as_text(command)
    words = [as_text(word) for word in command]
    if len(words) >= 3 and words[-2] in ("-c", "-lc", "-Command"):
        return words[-1]
    return "\n".join(words) if words[:1] == ["apply_patch"] else shlex.join(words)


def result_of(call_id: str, kind: ToolKind, output: object) -> ToolResult:
    if isinstance(output, dict):
        output = output.get("content")
    text = text_of(output)
    if kind == "ask":
        return ToolResult(call_id, text, user_text=_answers(text))
    if text.startswith('{"output":') and "metadata" in (wrapped := as_object(text)):
        code = tools.exit_code_of(as_object(wrapped["metadata"]).get("exit_code"))
        return finished(call_id, as_text(wrapped.get("output")), code)
    if text.startswith(_HEADER_STARTS) and (end := text.find("\nOutput:", 0, _HEADER_CHARS)) >= 0:
        body = text[end + len("\nOutput:\n") :]
        if running := _RUNNING.search(text, 0, end):
            return ToolResult(call_id, body, "running", job=running[1])
        codes = _EXIT.findall(text, 0, end)
        return finished(call_id, body, int(codes[-1]) if codes else None)
    if sandboxed := _IN_SANDBOX.match(text):
        body = text[sandboxed.end() :].replace(", stderr: ", "\n", 1)
        if not sandboxed[1]:
            return ToolResult(call_id, body, "timeout" if body.startswith("command timed out") else "failed")
        return finished(call_id, body, int(sandboxed[1]))
    if _REFUSED.match(text):
        return ToolResult(call_id, text, "refused")
    images = sum([part.get("type") == "input_image" for part in as_objects(output)])
    return ToolResult(call_id, text, "failed" if _FAILED.match(text) else "ok", images=images)


def waited(call_id: str, output: object) -> ToolResult:
    """The result of a `wait` on a background script. What its commands did is told by their items."""
    header, _, text = text_of(output).partition("Output:\n")
    if header.startswith("Script running"):
        return ToolResult(call_id, text, "running")
    return ToolResult(call_id, text, "failed" if header.startswith("Script failed") else "unknown")


def finished(call_id: str, text: str, code: int | None) -> ToolResult:
    timed_out = code == _TIMEOUT_CODE and text.startswith("command timed out")
    outcome: Outcome = "timeout" if timed_out else "failed" if code else "ok"
    return ToolResult(call_id, text, outcome, code)


def with_exit_code(result: ToolResult, code: int | None) -> ToolResult:
    """Takes the exit code from a structured item, for an output whose header was not understood."""
    if code and result.exit_code is None and result.outcome == "ok":
        return replace(result, outcome="failed", exit_code=code)
    return result


def _answers(text: str) -> str:
    lines = []
    for question, answer in as_object(as_object(text).get("answers")).items():
        said = as_object(answer).get("answers")
        if isinstance(said, list) and said:
            lines.append(f"{question} → {', '.join(map(as_text, said))}")
    return "\n".join(lines)
