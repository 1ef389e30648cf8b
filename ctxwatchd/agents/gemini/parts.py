"""The Gemini API's message parts and the CLI's tool responses. Qwen Code, a fork, writes the same."""

import re
from typing import Any

from msgspec import Raw, Struct, json

from ctxwatchd.agents.common.records import as_object, as_text
from ctxwatchd.agents.common.tools import exit_code_of
from ctxwatchd.events import Event, Outcome, Plan, ToolKind, ToolResult

_TRAILER = re.compile(r"(Exit Code|Signal|Process Group PGID|Background PIDs): ([^\n]{0,200})|Error: \(none\)")
_TRAILER_LINES = 5
_BACKGROUND = re.compile(r"(?:Command (?:moved to|is running in) background|Background \w+ started)[^\d]{0,40}(\d*)")
_TIMEOUT = ("Command was automatically cancelled", "Command timed out")
_CANCELLED = ("Command was cancelled", "[Operation Cancelled]")
_APPROVED = re.compile(r"Plan approved|User (?:has )?approved")


class Function(Struct, gc=False):
    """A call, or the response to one."""

    id: str = ""
    name: str = ""
    args: Any = None
    response: Any = None


class Part(Struct, gc=False, rename="camel"):
    text: str = ""
    thought: Any = None
    function_call: Function | None = None
    function_response: Function | None = None
    inline_data: Raw = Raw()


Content = str | Part | list[Part | str] | None


def parts_of(content: Content) -> list[Part]:
    listed = content if isinstance(content, list) else [content] if content else []
    return [Part(part) if isinstance(part, str) else part for part in listed]


def text_in(parts: list[Part]) -> str:
    return "\n".join([part.text for part in parts if part.text and not part.thought])


def images_in(parts: list[Part]) -> int:
    return sum([len(part.inline_data) > 0 for part in parts])


def whole_text(parts: list[Part]) -> str:
    """All that takes up context, for sizing."""
    functions = [function for part in parts if (function := part.function_call or part.function_response)]
    return text_in(parts) + "".join(json.encode(one.args or one.response).decode() for one in functions)


def result_events(call_id: str, kind: ToolKind, status: str, parts: list[Part]) -> list[Event]:
    """`status` is the client's: `success`, `error` or `cancelled`. A failing command can have any of them."""
    response = next((as_object(part.function_response.response) for part in parts if part.function_response), {})
    text = _unwrapped(as_text(response.get("error") or response.get("output"))) or text_in(parts)
    outcome: Outcome = "failed" if status == "error" or response.get("error") else "ok"
    if status == "cancelled" or text.startswith(_CANCELLED):
        return [ToolResult(call_id, text, "refused")]
    if kind == "shell":
        return [_shell_result(call_id, text, outcome)]
    if kind == "ask" and outcome == "ok":
        if _APPROVED.match(text):
            return [ToolResult(call_id, text), Plan(approved=True)]
        return [ToolResult(call_id, text, user_text=_answers(text))]
    return [ToolResult(call_id, text, outcome, images=images_in(parts))]


def _unwrapped(text: str) -> str:
    if text.startswith("<untrusted_context>"):
        return text.removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip("\n")
    return text


def _shell_result(call_id: str, text: str, outcome: Outcome) -> ToolResult:
    if text.startswith(_TIMEOUT):
        return ToolResult(call_id, text, "timeout")
    if started := _BACKGROUND.match(text):
        return ToolResult(call_id, text, "running", job=started[1][:20])
    lines, facts = text.rsplit("\n", _TRAILER_LINES), dict[str, str]()
    # Each name comes once, so a second one is the command's own output.
    while lines and (found := _TRAILER.fullmatch(lines[-1])) and found[1] not in facts:
        facts[found[1]] = found[2]
        lines.pop()
    text = "\n".join(lines)
    if text.startswith("Command: "):
        text = text.partition("\nOutput: ")[2] or text.partition("\nStdout: ")[2] or text
    text = text.removeprefix("Output: ")
    code = exit_code_of(facts.get("Exit Code"))
    if code or facts.get("Signal", "0") not in ("0", "(none)"):
        outcome = "failed"
    elif code is None and facts and outcome == "ok":
        code = 0  # success leaves the line out
    return ToolResult(call_id, "" if text == "(empty)" else text, outcome, code)


def _answers(text: str) -> str:
    if text.startswith("User has provided the following answers"):
        return text.partition(":")[2].strip()
    if text.startswith("Plan rejected"):
        return text.partition("User feedback:")[2].strip().partition("\n\n")[0]
    return "\n".join(map(as_text, as_object(as_object(text).get("answers")).values()))
