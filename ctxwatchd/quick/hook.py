"""`ctxwatchd hook [AGENT]`. An earlier release's entries run it after every tool call, so it must stay light.

It always exits 0: to an agent, another status is an error, and 2 blocks its prompt.
"""

import json
import os
import sys

from ctxwatchd.agents.hooks import HookCall, HookFormat, format_of
from ctxwatchd.quick.signs import note_window_told, renew_mail
from ctxwatchd.quick.state import take_from_inbox
from ctxwatchd.quick.windows import record_window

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
        if form.tells_window and call.event in form.tool_events and not call.in_subagent:
            note_window_told()  # first, since the daemon takes the mark away when it leaves word
        text, shown = ("", "") if call.in_subagent else _message(form, call)
        if text:
            os.write(1, form.answer(call, _fitted(text), shown).encode("utf-8", "replace") + b"\n")
        renew_mail(form.name)
    except Exception as error:
        sys.stderr.write(
            f"ctxwatchd hook: nothing passed on ({type(error).__name__}); `ctxwatchd doctor` may say why\n"
        )
    return 0


def _message(form: HookFormat, call: HookCall) -> tuple[str, str]:
    """For the model, and for the user."""
    if not call.carries_context:
        return "", ""
    if call.is_start:
        from ctxwatchd.quick.session_start import greet, greet_later

        return greet(form, call) if form.hears_start else greet_later(form, call)
    if call.is_before_compaction:
        from ctxwatchd.notes.handover import for_the_summariser

        return for_the_summariser(call.session_id, call.transcript_path), ""
    return take_from_inbox(call.session_id), ""


def _fitted(text: str) -> str:
    """The agents count in UTF-16 units, of which an emoji takes two."""
    units = text.encode("utf-16-le", "replace")
    return units[: 2 * MAX_ANSWER_CHARS].decode("utf-16-le", "ignore")
