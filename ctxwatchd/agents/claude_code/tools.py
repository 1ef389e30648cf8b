"""Claude Code's tool calls and their results."""

import re
from typing import Any

from ctxwatchd.agents.claude_code.prompts import tagged, without
from ctxwatchd.agents.claude_code.records import Block, Record, images_in, text_in
from ctxwatchd.agents.common import tools as common
from ctxwatchd.agents.common.records import as_object, as_objects, as_text
from ctxwatchd.events import Event, Outcome, Plan, SessionInfo, Todo, ToolResult

_TOOLS: common.Tools = {
    "Bash": ("shell", "command"),
    "PowerShell": ("shell", "command"),
    "Read": ("read", "file_path"),
    "NotebookRead": ("read", "notebook_path"),
    "Grep": ("search", "pattern"),
    "Glob": ("search", "pattern"),
    "LS": ("search", "path"),
    "WebFetch": ("fetch", "url"),
    "WebSearch": ("fetch", "query"),
    "Edit": ("edit", "file_path"),
    "MultiEdit": ("edit", "file_path"),
    "Write": ("edit", "file_path"),
    "NotebookEdit": ("edit", "notebook_path"),
    "AskUserQuestion": ("ask", ""),
    "ExitPlanMode": ("ask", ""),
    "TodoWrite": ("plan", ""),
    "TaskCreate": ("plan", "subject"),
    "TaskUpdate": ("plan", "taskId"),
    "TaskList": ("plan", ""),
    "TaskGet": ("plan", "taskId"),
    "Agent": ("delegate", "description"),
    "Task": ("delegate", "description"),
    "TaskOutput": ("poll", "task_id"),
    "BashOutput": ("poll", "bash_id"),
    "KillShell": ("poll", "shell_id"),
    "KillBash": ("poll", "shell_id"),
    "TaskStop": ("poll", "task_id shell_id"),
    "Skill": ("other", "skill"),
}
MOVING = ("EnterWorktree", "ExitWorktree")
_STOPPING = ("KillShell", "KillBash", "TaskStop")
# Tools whose results need more than their text.
FOLLOWED = frozenset(
    (
        "AskUserQuestion",
        "ExitPlanMode",
        "TaskCreate",
        "TaskList",
        "TaskOutput",
        "BashOutput",
        "Agent",
        "Task",
        *_STOPPING,
        *MOVING,
    )
)
_REFUSAL = re.compile(
    r"The user doesn't want to|\[Request interrupted|\[Tool call interrupted|Interrupted by user"
    r"|Sibling tool call errored|Cancelled: parallel"
)
_BARRED = re.compile(
    r".{0,300}?(?:requires? (?:explicit )?approval|haven't granted it yet|(?:has been|was) denied)"
    r"|Permission for this|PreToolUse:\S{1,80} hook"
)
_REASON = re.compile(r"(?:the user said|reason for the rejection):\s*")
_EXIT = re.compile(r"Exit code (\d{1,3})\b\n?")
_TIMEOUT = re.compile(r"Command timed out after")
_BACKGROUND = re.compile(
    r"Command (?:running in background|[^\n]{0,80}backgrounded[^\n]{0,20}|[^\n]{0,80}moved to the background)"
    r" \(?(?:with )?ID: (\w+)"
)
_PARTIAL_ANSWER = re.compile(r'(?m)^- "([^\n]{1,500})"\n {1,8}Answer: ([^\n]+)')
_ANSWER = re.compile(r'"([^"\n]{1,500})"="([^\n]{0,2000}?)"(?=[,.] |$)')


def call_events(block: Block, subagent: bool) -> list[Event]:
    given = str(block.input, "utf-8", "replace")
    events = common.call_events(_TOOLS, block.id, block.name, given, subagent=subagent)
    if block.name == "EnterPlanMode" and not subagent:
        events.append(SessionInfo(mode="plan"))
    if block.name == "TaskUpdate" and not subagent:
        task = as_object(given)
        events.append(Plan((_task(task.get("taskId"), task),), merge=True))
    return events


def _task(task_id: object, task: dict[str, Any]) -> Todo:
    return Todo(str(task_id), as_text(task.get("subject")), common.status_of(task.get("status")))


def result_events(block: Block, record: Record, tool: str) -> list[Event]:
    """`tool` is the name of the call if it is one of `FOLLOWED`."""
    content = block.content
    text, images = (content, 0) if isinstance(content, str) else (text_in(content), images_in(content))
    text = without(text, "system-reminder")
    if block.is_error or record.tool_denial_kind:
        return [_error(block.tool_use_id, text, record)]
    if tool:
        return _followed(block.tool_use_id, text, record, tool)
    if text.startswith("Command ") and (job := _BACKGROUND.match(text)):
        return [ToolResult(block.tool_use_id, text, "running", job=job[1])]
    return [ToolResult(block.tool_use_id, text, images=images, subagent=record.is_sidechain)]


def _error(call_id: str, text: str, record: Record) -> ToolResult:
    text = text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    code = _EXIT.match(text)
    if code:
        text = text[code.end() :]
    interrupted = code is not None and "[Request interrupted by user" in text[:200]
    by_hand = (
        record.tool_denial_kind in ("user-rejected", "interrupted")
        or interrupted
        or (not code and _REFUSAL.match(text))
    )
    if by_hand or record.tool_denial_kind or (not code and _BARRED.match(text)):
        reason = _REASON.search(text, 0, 600)
        by_rule = not (by_hand or reason or text.startswith("Permission for this tool use"))
        said = text[reason.end() :].partition("\n\nNote: The user's next message")[0].strip() if reason else ""
        if said.startswith("The user wants to clarify"):  # the client's words, around any answers given so far
            said = "\n".join(f"{question} → {answer}" for question, answer in _PARTIAL_ANSWER.findall(said))
        return ToolResult(call_id, text, "refused", by_rule=by_rule, user_text=said, subagent=record.is_sidechain)
    outcome: Outcome = "timeout" if _TIMEOUT.search(text, 0, 200) else "failed"
    return ToolResult(call_id, text, outcome, int(code[1]) if code else None, subagent=record.is_sidechain)


def _followed(call_id: str, text: str, record: Record, tool: str) -> list[Event]:
    if tool in ("TaskOutput", "BashOutput"):
        return [_polled(call_id, text)]
    if tool in _STOPPING:  # the job did not run its course
        return [ToolResult(call_id, text, "refused")]
    details, result = as_object(record.tool_use_result), ToolResult(call_id, text)
    if tool == "AskUserQuestion":
        answers = as_object(details.get("answers")).items() or _ANSWER.findall(text)
        said = "\n".join(f"{question} → {answer}" for question, answer in answers)
        return [ToolResult(call_id, text, user_text=said)]
    if tool == "ExitPlanMode":
        return [result, Plan(text=as_text(details.get("plan")), approved=True)]
    if tool == "TaskCreate" and (task := as_object(details.get("task"))):
        subject = as_text(task.get("subject")) or text.partition(": ")[2]
        return [result, Plan((Todo(str(task.get("id")), subject, "pending"),), merge=True)]
    if tool == "TaskList" and "tasks" in details:
        return [result, Plan(tuple(_task(task.get("id"), task) for task in as_objects(details["tasks"])))]
    if details.get("status") == "async_launched":
        return [ToolResult(call_id, text, "running", job=as_text(details.get("agentId")))]
    return [result]


def _polled(call_id: str, text: str) -> ToolResult:
    status, code = tagged(text, "status"), tagged(text, "exit_code")
    output = "\n".join(filter(None, (tagged(text, tag) for tag in ("output", "stdout", "stderr"))))
    exit_code = common.exit_code_of(code)
    outcome: Outcome = "running" if status == "running" else "failed" if exit_code or status == "failed" else "ok"
    return ToolResult(call_id, output if status else text, outcome, exit_code)
