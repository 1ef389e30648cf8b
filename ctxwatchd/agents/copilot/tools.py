"""Copilot's tools. A failing command is a `success`, with the exit code beside it or in a closing tag."""

import re
from typing import Any

from ctxwatchd.agents.common import tools
from ctxwatchd.agents.common.records import as_object, as_text
from ctxwatchd.events import Event, Plan, ToolKind, ToolResult

TOOLS: tools.Tools = {
    "bash": ("shell", "command"),
    "powershell": ("shell", "command"),
    "read_bash": ("poll", "shellId sessionId"),
    "write_bash": ("poll", "shellId sessionId"),
    "read_powershell": ("poll", "shellId sessionId"),
    "read_agent": ("poll", "agent_id"),
    "view": ("read", "path"),
    "grep": ("search", "pattern"),
    "rg": ("search", "pattern"),
    "glob": ("search", "pattern"),
    "web_fetch": ("fetch", "url"),
    "web_search": ("fetch", "query"),
    "create": ("edit", "path"),
    "edit": ("edit", "path"),
    "str_replace": ("edit", "path"),
    "apply_patch": ("edit", ""),
    "sql": ("plan", "description"),
    "report_intent": ("plan", "intent"),
    "task_complete": ("plan", ""),
    "ask_user": ("ask", ""),
    "exit_plan_mode": ("ask", ""),
    "task": ("delegate", "description"),
    "skill": ("other", "skill"),
}
_MAX_TAG_CHARS = 600
_EXITED = re.compile(r"<[^<>]*exit code (-?\d{1,10})>")
_RUNNING = re.compile(r"still running|started in (?:detached )?background")
_SHELL_ID = re.compile(r"(?:shellId|sessionId): ([\w-]{1,60})")
_ANSWER = re.compile(r"User (?:selected|responded|answered): ")


def result_events(call_id: str, kind: ToolKind, done: dict[str, Any], *, subagent: bool) -> list[Event]:
    if done.get("success") is False:
        error = as_object(done.get("error"))
        message = as_text(error.get("message") or done.get("error"))
        if error.get("code") in ("denied", "rejected", "aborted", "cancelled"):
            by_rule = any(word in message for word in ("rule", "hook", "could not request permission"))
            return [
                ToolResult(
                    call_id,
                    message,
                    "refused",
                    by_rule=by_rule and not _feedback(message),
                    user_text=_feedback(message),
                    subagent=subagent,
                )
            ]
        return [
            ToolResult(call_id, message, "timeout" if error.get("code") == "timeout" else "failed", subagent=subagent)
        ]
    text = as_text(as_object(done.get("result")).get("content"))
    if kind in ("shell", "poll"):
        return [_shell_result(call_id, text, tools.exit_code_of(as_object(done.get("shellExecution")).get("exitCode")))]
    if kind == "ask" and text.startswith("Plan approved"):
        return [ToolResult(call_id, text), Plan(approved=True)]
    answer = _ANSWER.match(text) if kind == "ask" else None
    return [ToolResult(call_id, text, user_text=text[answer.end() :] if answer else "", subagent=subagent)]


def _feedback(message: str) -> str:
    return message.partition("User feedback:")[2].strip()


def _shell_result(call_id: str, text: str, code: int | None) -> ToolResult:
    output, _, tag = text.rstrip().rpartition("\n")
    if tag.startswith("<") and len(tag) < _MAX_TAG_CHARS:
        if exited := _EXITED.fullmatch(tag):
            text, code = output, int(exited[1]) if code is None else code
        elif code is None and _RUNNING.search(tag):
            job = _SHELL_ID.search(tag)
            return ToolResult(call_id, output, "running", job=job[1] if job else "")
    return ToolResult(call_id, text, "failed" if code else "ok", code)
