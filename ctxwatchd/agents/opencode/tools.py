"""OpenCode's tool calls and their results. Sessions that came from 1.x keep that version's names."""

import re
from typing import Any

from ctxwatchd.agents.common import tools
from ctxwatchd.agents.common.records import as_count, as_text
from ctxwatchd.events import Event, Outcome, ToolResult

_TOOLS: tools.Tools = {
    "bash": ("shell", "command"),
    "shell": ("shell", "command"),
    "read": ("read", "filePath path"),
    "grep": ("search", "pattern"),
    "glob": ("search", "pattern"),
    "list": ("search", "path"),
    "webfetch": ("fetch", "url"),
    "websearch": ("fetch", "query"),
    "codesearch": ("fetch", "query"),
    "write": ("edit", "filePath path"),
    "edit": ("edit", "filePath path"),
    "multiedit": ("edit", "filePath path"),
    "patch": ("edit", ""),
    "apply_patch": ("edit", ""),
    "todowrite": ("plan", ""),
    "todoread": ("plan", ""),
    "question": ("ask", ""),
    "plan_exit": ("ask", ""),
    "task": ("delegate", "description"),
    "subagent": ("delegate", "description"),
    "skill": ("other", "name id"),
}
_REFUSALS = ("The user rejected", "The user dismissed", "The user has specified a rule", "Tool execution aborted")
_REFUSING_CAUSES = ("aborted", "tool.interrupted", "permission.rejected")
_FOOTER_CHARS = 400
_REMARK = re.compile(r"\n\n(?:\[showing [^\n]*+|Exited with code -?\d+|Killed by SIG\w+)\Z")


def call_events(part: dict[str, Any], *, subagent: bool) -> list[Event]:
    call_id, name = as_text(part.get("callID")), as_text(part.get("tool"))
    return tools.call_events(_TOOLS, call_id, name, part.get("input"), subagent=subagent)


def result_events(part: dict[str, Any], *, subagent: bool) -> list[Event]:
    call_id, text = as_text(part.get("callID")), as_text(part.get("output") or part.get("error"))
    if part.get("status") == "error":
        return [_error(call_id, as_text(part.get("error")) or text, as_text(part.get("cause")), subagent)]
    if part.get("status") != "completed":
        return []  # the client was killed, and the call may be half done
    if job := as_text(part.get("job")):
        return [ToolResult(call_id, outcome="running", job=job)]
    if tools.kind_of(_TOOLS, as_text(part.get("tool"))) == "shell":
        return [_shell_result(call_id, text, part)]
    answers = part.get("answers")
    rows = [row for row in answers if isinstance(row, list)] if isinstance(answers, list) else []
    said = "\n".join(", ".join(map(as_text, row)) for row in rows)
    return [ToolResult(call_id, text, user_text=said, images=as_count(part.get("images")), subagent=subagent)]


def job_end(notice: dict[str, Any]) -> ToolResult | None:
    """What a notice says of a background command or subagent, if it is about one."""
    if not (job := as_text(notice.get("jobID") or notice.get("childID"))):
        return None
    text = as_text(notice.get("text")).partition('">\n')[2].rpartition("\n</")[0]
    if notice.get("state") == "completed":
        return _shell_result("", text, notice, job)
    return ToolResult("", text, "refused" if notice.get("state") == "cancelled" else "failed", job=job)


def _error(call_id: str, text: str, cause: str, subagent: bool) -> ToolResult:
    if not (text.startswith(_REFUSALS) or cause in _REFUSING_CAUSES):
        return ToolResult(call_id, text, "failed", subagent=subagent)
    by_rule = "specified a rule" in text or text.startswith("Permission denied: ")
    # In OpenCode 2, the message of a rejection that is no rule's is the user's reason.
    said = text if cause == "permission.rejected" and not by_rule else text.partition("feedback: ")[2]
    return ToolResult(call_id, text, "refused", by_rule=by_rule, user_text=said, subagent=subagent)


def _shell_result(call_id: str, text: str, facts: dict[str, Any], job: str = "") -> ToolResult:
    """A failing command has the status `completed`."""
    code, footer = tools.exit_code_of(facts.get("exit")), text[-_FOOTER_CHARS:].partition("_metadata>")[2]
    if facts.get("timeout") is True or "exceeding timeout" in footer:
        return ToolResult(call_id, text, "timeout", job=job)
    if "User aborted the command" in footer:
        return ToolResult(call_id, text, "refused")
    text = text[:-_FOOTER_CHARS] + _REMARK.sub("", text[-_FOOTER_CHARS:])
    outcome: Outcome = "failed" if code or facts.get("signal") else "ok"
    return ToolResult(call_id, "" if text == "(no output)" else text, outcome, code, job=job)
