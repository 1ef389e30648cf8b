"""Antigravity's tool calls and their results. A result's outcome is only in its words."""

import json
import re
from typing import Any

from ctxwatchd.agents.common import tools
from ctxwatchd.agents.common.records import as_object, as_objects, as_text
from ctxwatchd.events import Change, Event, Outcome, ToolCall, ToolKind, ToolResult

_TOOLS: tools.Tools = {
    "run_command": ("shell", "CommandLine"),
    "view_file": ("read", "AbsolutePath"),
    "read_file": ("read", "Path"),
    "grep_search": ("search", "Query"),
    "find_by_name": ("search", "Pattern"),
    "list_dir": ("search", "DirectoryPath"),
    "search_web": ("fetch", "query"),
    "read_url_content": ("fetch", "Url"),
    "ask_question": ("ask", ""),
    "invoke_subagent": ("delegate", "toolSummary"),
    "manage_task": ("poll", "TaskId"),
    "command_status": ("poll", "CommandId"),
}
_EDITS = ("write_to_file", "replace_file_content", "multi_replace_file_content", "write_file", "edit_file")
_OWN_FOLDER = "/.gemini/antigravity"
_OWN_DOCUMENTS = re.compile(r"/\.gemini/antigravity[\w-]{0,20}/brain/")
_ENCODED = re.compile(r'["\[{]|(?:true|false|null|-?[\d.]{1,30})\Z')
_TIMES = re.compile(r"(?:(?:Created|Completed) At: [^\n]{0,60}\n?){1,2}")
_EXIT = re.compile(
    r"\s{0,20}The command (?:completed successfully|(?:failed with exit code:|exited with code) (-?\d{1,10}))\.?"
)
_STREAM = re.compile(r"^\t{0,4}(?:Output|Stdout|Stderr):\n\t{0,4}|\nLog: file:[^\n]{0,2000}", re.MULTILINE)
_JOB = re.compile(r"Tool is running as a background task with task id: (\S{1,120})")
_SUBAGENT = re.compile(r'"conversationId":\s{0,9}"([^"]{1,120})"')
_MESSAGE = re.compile(r"\[Message\] timestamp=\S{1,60} sender=(\S{1,120}) priority=\S{1,60} content=")
_JOB_END = re.compile(r'Task id "[^"]{1,120}"[^\n]{0,500}? (finished|was cancell?ed) with result:')
_BY_HAND = re.compile(r"(?i)[^\n]{0,200}?user (?:denied|rejected|declined|cancell?ed)")
_BY_RULE = re.compile(r"(?i)[^\n]{0,200}?(?:denied by[\w -]{0,20} hook|deny rule)")
_ERRORS = ("Encountered error in step execution", "Error invalid tool call")


def arguments_of(call: dict[str, Any]) -> dict[str, Any]:
    """`transcript.jsonl` writes each argument as JSON once more, and may cut it."""
    arguments = as_object(call.get("args"))
    texts = [value for value in arguments.values() if isinstance(value, str) and _ENCODED.match(value)]
    return {key: _decoded(value) for key, value in arguments.items()} if len(texts) == len(arguments) else arguments


def call_events(call_id: str, name: str, arguments: dict[str, Any]) -> list[Event]:
    if name not in _EDITS:
        return tools.call_events(_TOOLS, call_id, name, arguments)
    path, whole = tools.first_of(arguments, "TargetFile Path"), json.dumps(arguments, ensure_ascii=False)
    if _OWN_DOCUMENTS.search(path):  # its plans and walkthroughs, which are no work on the project
        return [ToolCall(call_id, name, "plan", path, whole)]
    changes = tuple(
        Change(
            path,
            tools.first_of(edit, "TargetContent Target"),
            tools.first_of(edit, "ReplacementContent Replacement CodeContent Content"),
        )
        for edit in as_objects(arguments.get("ReplacementChunks")) or [arguments]
    )
    return [ToolCall(call_id, name, "edit", path, whole, changes if path else ())]


def folder_in(arguments: dict[str, Any]) -> str:
    """Where a command ran, unless that is the client's own scratch folder."""
    folder = as_text(arguments.get("Cwd"))
    return folder if folder.startswith("/") and _OWN_FOLDER not in folder else ""


def without_times(text: str) -> str:
    return text[times.end() :] if (times := _TIMES.match(text)) else text


def result_of(call_id: str, kind: ToolKind, text: str, *, failed: bool) -> ToolResult:
    if job := _JOB.match(text):
        return ToolResult(call_id, outcome="running", job=job[1])
    if kind in ("shell", "poll") and (ended := _command(call_id, text)):
        return ended
    if failed or text.startswith(_ERRORS):
        by_hand, by_rule = bool(_BY_HAND.match(text)), bool(_BY_RULE.match(text))
        return ToolResult(call_id, text, "refused" if by_hand or by_rule else "failed", by_rule=by_rule and not by_hand)
    if kind == "delegate" and (subagent := _SUBAGENT.search(text)):
        return ToolResult(call_id, text, "running", job=subagent[1])
    if kind == "poll":  # the job's end comes as a message
        return ToolResult(call_id, text, "running" if "Status: RUNNING" in text[:400] else "unknown")
    return ToolResult(call_id, text, user_text=re.sub(r"(?m)^A\d{1,2}: ", "", text).strip() if kind == "ask" else "")


def job_end(message: str) -> ToolResult | None:
    """A background command's result, or a subagent's report."""
    sent = _MESSAGE.search(message, 0, 1_000)
    if not sent or sent[1] == "system":
        return None
    job, text = sent[1], message[sent.end() :].removesuffix("\n</SYSTEM_MESSAGE>")
    if not (end := _JOB_END.match(text)):
        return ToolResult("", text, job=job)
    if end[1] != "finished":
        return ToolResult("", outcome="refused", job=job)
    return _command("", text[end.end() :], job) or ToolResult("", text[end.end() :], "unknown", job=job)


def _command(call_id: str, text: str, job: str = "") -> ToolResult | None:
    if not (ended := _EXIT.match(text)):
        return None
    code = int(ended[1] or 0)
    outcome: Outcome = "failed" if code else "ok"
    return ToolResult(call_id, _STREAM.sub("", text[ended.end() :]).strip().replace("\r\n", "\n"), outcome, code, job)


def _decoded(value: str) -> object:
    try:
        decoded = json.loads(value, strict=False)
        json.dumps(decoded, ensure_ascii=False).encode()  # refuses half a surrogate pair
    except (ValueError, RecursionError):
        return value.removeprefix('"')
    return decoded
