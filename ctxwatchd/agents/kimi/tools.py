"""Kimi Code's tool calls and their results."""

import re
from typing import Any

from ctxwatchd.agents.common import tools
from ctxwatchd.agents.common.records import as_object, as_objects, as_text, text_of
from ctxwatchd.events import Event, Outcome, Plan, Todo, ToolKind, ToolResult

TOOLS: tools.Tools = {
    "Bash": ("shell", "command"),
    "Read": ("read", "path"),
    "ReadMediaFile": ("read", "path"),
    "Grep": ("search", "pattern"),
    "Glob": ("search", "pattern"),
    "FetchURL": ("fetch", "url"),
    "WebSearch": ("fetch", "query"),
    "Write": ("edit", "path"),
    "Edit": ("edit", "path"),
    "AskUserQuestion": ("ask", ""),
    "ExitPlanMode": ("ask", ""),
    "TodoList": ("plan", ""),
    "Agent": ("delegate", "description"),
    "AgentSwarm": ("delegate", "description"),
    "TowerSpawn": ("delegate", "name"),
    "TaskOutput": ("poll", "task_id"),
    "TaskStop": ("poll", "task_id"),
    "Skill": ("other", "skill"),
}
_TASK_OUTCOMES: dict[str, Outcome] = {
    "running": "running",
    "completed": "ok",
    "failed": "failed",
    "timed_out": "timeout",
}
_BY_HAND = re.compile(
    r'Tool "[^"]{1,200}" was not run because|The user manually interrupted|Tool execution was interrupted'
    r"|Aborted before command|Plan rejected by user|User rejected the plan|User requested revisions|Plan approval dismi"
)
_BY_RULE = re.compile(r'Tool "[^"]{1,200}" was denied by|Blocked by \w{1,40} hook|Plan mode is active')
_MISUSE = ("Invalid args", "Command cannot be empty", "description is required", 'Tool "')
_EXIT = re.compile(r"Command failed with exit code: (-?\d{1,10}|null)\.")
_SILENT = re.compile(r"Process exited with code \S{1,11}|Command executed successfully\.")
_OFFSETS = re.compile(r"^\[(?:preview|elided): chars \[\d{1,12}, \d{1,12}\)\]\n", re.MULTILINE)
_FIELD = re.compile(r"^(task_id|status|exit_code): (\S{1,120})$", re.MULTILINE)
_HEAD_CHARS = 4_000


def call_events(call_id: str, name: str, arguments: object) -> list[Event]:
    events = tools.call_events(TOOLS, call_id, name, arguments)
    return events[:1] if name == "TodoList" else events  # the list is taken from the store, once it is accepted


def shown_arguments(request: dict[str, Any]) -> dict[str, Any]:
    """A call is recorded only after its approval. Until then there is just what the user is shown of it."""
    shown = as_object(request.get("display"))
    if shown.get("kind") == "generic" and isinstance(shown.get("detail"), dict):
        return as_object(shown["detail"])
    arguments = {
        **{key: shown.get(key) for key in ("command", "path", "content", "url", "query", "plan")},
        "old_string": shown.get("before"),
        "new_string": shown.get("after"),
        "description": request.get("action") if shown.get("kind") == "agent_call" else None,
    }
    return {key: value for key, value in arguments.items() if value is not None}


def todos(listed: object) -> Plan:
    items = enumerate(as_objects(listed), 1)
    return Plan(tuple(Todo(str(n), as_text(one.get("title")), tools.status_of(one.get("status"))) for n, one in items))


def result_events(call_id: str, name: str, result: dict[str, Any]) -> list[Event]:
    kind, output, failed = tools.kind_of(TOOLS, name), result.get("output"), result.get("isError") is True
    text = _unwrapped(text_of(output))
    if (failed or kind == "ask") and _BY_HAND.match(text):
        said = text.partition(" Reason: ")[2] or text.partition("Feedback:\n")[2]
        return [ToolResult(call_id, text, "refused", user_text=said.strip())]
    if failed and _BY_RULE.match(text):
        return [ToolResult(call_id, text, "refused", by_rule=True)]
    if name == "TaskStop":  # the job did not run its course
        return [ToolResult(call_id, text, "refused")]
    if not failed and (task := _task(call_id, kind, text)):
        return [task]
    if kind == "shell":
        return [_command(call_id, text, failed=failed, ran=result.get("durationMs") != 0)]
    if kind == "ask" and not failed:
        return _answered(call_id, name, text)
    images = sum(part.get("type") == "image_url" for part in as_objects(output))
    return [ToolResult(call_id, text, "failed" if failed else "ok", images=images)]


def task_end(record: dict[str, Any]) -> ToolResult:
    task = as_object(record.get("info"))
    outcome, code = _TASK_OUTCOMES.get(as_text(task.get("status")), "refused"), tools.exit_code_of(task.get("exitCode"))
    return ToolResult("", as_text(record.get("outputTail")), outcome, code, job=as_text(task.get("taskId")))


def _unwrapped(text: str) -> str:
    """Without the warning that a repeated call gets, and without the ids and offsets around long output."""
    if text.rstrip().endswith("</system-reminder>"):
        text = text.rpartition("<system-reminder>")[0].rstrip()
    if text.startswith("Tool output exceeded ") and (body := text.partition("\n\n")[2]):
        text = _OFFSETS.sub("", body).rsplit("\n\ntask_id: ", 1)[0]
    return text


def _task(call_id: str, kind: ToolKind, text: str) -> ToolResult | None:
    """A call that went to the background, or a look at one."""
    head, _, output = text.partition("\n[output]\n" if kind == "poll" else "\n\nforeground_output:\n")
    if kind != "poll" and not (text.startswith("task_id: ") and kind in ("shell", "delegate", "ask")):
        return None
    fields = dict(_FIELD.findall(head[:_HEAD_CHARS]))
    if "status" not in fields:
        return None
    outcome, code = _TASK_OUTCOMES.get(fields["status"], "refused"), tools.exit_code_of(fields.get("exit_code"))
    return ToolResult(call_id, output, outcome, code, job=fields.get("task_id", ""))


def _command(call_id: str, text: str, *, failed: bool, ran: bool) -> ToolResult:
    if not failed:
        return ToolResult(call_id, "" if _SILENT.fullmatch(text) else text, "ok", 0)
    output, _, last = text.rstrip().rpartition("\n")
    if code := _EXIT.fullmatch(last):
        return ToolResult(call_id, "" if _SILENT.fullmatch(output) else output, "failed", tools.exit_code_of(code[1]))
    if last.startswith("Command killed by timeout"):
        return ToolResult(call_id, text, "timeout")
    if last == "Interrupted by user":
        return ToolResult(call_id, text, "refused")
    # A hook's veto is recorded in the hook's own words. Only the time that the command took tells it from a failure.
    is_veto = not (ran or text.startswith(_MISUSE))
    return ToolResult(call_id, text, "refused" if is_veto else "failed", by_rule=is_veto)


def _answered(call_id: str, name: str, text: str) -> list[Event]:
    if name == "ExitPlanMode":
        _, approved, plan = text.partition("## Approved Plan:\n")
        return [ToolResult(call_id, text), Plan(text=plan, approved=True)] if approved else [ToolResult(call_id, text)]
    answers = as_object(as_object(text).get("answers")).items()
    return [ToolResult(call_id, text, user_text="\n".join(f"{question} → {answer}" for question, answer in answers))]
