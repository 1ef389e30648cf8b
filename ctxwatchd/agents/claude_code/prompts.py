"""Tells what a person typed from the many other things that Claude Code writes as the user."""

from ctxwatchd.agents.claude_code.records import Record, own_text
from ctxwatchd.agents.common.records import as_object
from ctxwatchd.agents.common.tools import exit_code_of
from ctxwatchd.events import Event, Injected, Prompt, Queued, ToolResult, TurnEnd

_GENERATED = (
    "<local-command-",
    "<command-name>",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<user-prompt-submit-hook>",
    "Stop hook feedback:",
    *("<teammate-message", "<agent-message", "<cross-session-message", "<coordinator-relay", "<remote-review"),
    *("<tick>", "<scheduled-task"),
    *("Another Claude session sent a message", "A peer session sent a message"),
    "Activity was observed in the bound conversation",
    *("[SYSTEM NOTIFICATION - NOT USER INPUT]", "[MESSAGE FROM NON-USER SOURCE - NOT USER INPUT]"),
)
_REPORT = "<task-notification>"
_WRAPPERS = ("system-reminder", "ide_opened_file", "ide_selection")


def classify(text: str, images: int, origin: object) -> Event:
    start = text.lstrip()
    for tag in _WRAPPERS:
        start = without(start, tag).lstrip()
    if start.startswith(_REPORT) or (start.startswith("[SYSTEM NOTIFICATION") and _REPORT in start):
        return _job_report(start)
    if start.startswith("[Request interrupted by user"):
        return TurnEnd(interrupted=True)
    if start.startswith(_GENERATED) or as_object(origin).get("kind", "human") != "human":
        return Injected(text)
    if start.startswith("<command-message>"):
        name = tagged(start, "command-name") or tagged(start, "command-message")
        return Prompt(f"{name} {tagged(start, 'command-args')}".strip(), images)
    return Prompt(start.strip(), images) if images or start else Injected(text)


def scheduled_request(text: str) -> Prompt | None:
    """What the user once wrote for a scheduled run. It is the request of a session that has no other."""
    inner = text.partition(">")[2].rpartition("</scheduled-task>")[0] if text.startswith("<scheduled-task") else ""
    return Prompt(inner.strip()) if inner.strip() else None


def queued(record: Record) -> list[Event]:
    """Clients up to about 2.1.50 keep no other trace of a message that the agent read in mid-turn."""
    if record.operation == "enqueue":
        text = own_text(record)
        is_typed = text.lstrip()[:1] not in ("", "<", "{", "/", "!")
        return [Queued("typed", text)] if is_typed and not text.startswith(_GENERATED) else []
    if record.operation == "remove" and record.reason in (None, "absorbed_mid_turn"):
        return [Queued("read")]
    return [Queued("withdrawn")] if record.operation == "popAll" else []


def _job_report(text: str) -> ToolResult:
    summary, status = tagged(text, "summary"), tagged(text, "status")
    code = summary.rpartition("exit code ")[2].rstrip(").")
    return ToolResult(
        tagged(text, "tool-use-id"),
        f"{summary}\n{tagged(text, 'result')}".strip(),
        "failed" if status == "failed" else "ok" if status == "completed" else "refused",
        exit_code=exit_code_of(code),
        job=tagged(text, "task-id"),
    )


def tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def without(text: str, tag: str) -> str:
    """The text less each closed `<tag>` element."""
    if "<" not in text:  # one character is found many times faster than a word
        return text
    first, *rest = text.split(f"<{tag}>")
    closing = f"</{tag}>"
    return first + "".join([part.partition(closing)[2] if closing in part else f"<{tag}>{part}" for part in rest])
