"""`ctxwatchd hook [AGENT]`. It runs after every tool call, so with nothing to say it reads two small files and leaves.

It always exits 0: to an agent, another status is an error, and 2 blocks its prompt.
"""

import json
import os
import sys

from ctxwatchd.agents.hooks import HookCall, format_of
from ctxwatchd.quick.windows import record_window
from ctxwatchd.storage.layout import INBOX, session_file

MAX_ANSWER_CHARS = 9_500  # Claude Code replaces more than 10,000 with a preview
_MAX_INPUT_BYTES = 64 << 20


def main(arguments: list[str]) -> int:
    try:
        payload = (
            {}
            if sys.stdin.isatty()
            else json.loads(sys.stdin.buffer.read(_MAX_INPUT_BYTES).decode("utf-8-sig", "replace"))
        )
        record_window(payload)
        form = format_of(arguments[0] if arguments else "", payload)
        call = form.read(payload)
        if call.carries_context and not call.in_subagent and (text := _message(call)):
            os.write(1, form.answer(call, _fitted(text)).encode() + b"\n")
    except Exception as error:
        sys.stderr.write(
            f"ctxwatchd hook: nothing passed on ({type(error).__name__}); `ctxwatchd doctor` may say why\n"
        )
    return 0


def _message(call: HookCall) -> str:
    if call.is_start:
        from ctxwatchd.quick.session_start import greet

        return greet(call)
    return _take_from_inbox(call.session_id)


def _take_from_inbox(session_id: str) -> str:
    """Hooks run in parallel, so only the one that succeeds in removing the file passes its text on."""
    path = session_file(INBOX, session_id)
    try:
        with open(path or "", encoding="utf-8", errors="replace") as file:
            os.unlink(file.name)
            return file.read()
    except FileNotFoundError:
        return ""


def _fitted(text: str) -> str:
    """The agents count in UTF-16 units, of which an emoji takes two."""
    units = text.encode("utf-16-le", "replace")
    return units[: 2 * MAX_ANSWER_CHARS].decode("utf-16-le", "ignore")
