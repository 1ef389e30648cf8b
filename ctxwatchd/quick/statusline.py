"""`ctxwatchd statusline`: the gauge for Claude Code's status line, or with `--tmux FOLDER` for tmux's."""

import os
import sys

from ctxwatchd.quick.state import as_object, is_alive, parsed, read_bytes
from ctxwatchd.quick.windows import record_quota, record_window, told_window
from ctxwatchd.storage.layout import PROMPT, STATUS, TALLY
from ctxwatchd.text.figures import short_tokens, turns

_USAGE_ERROR = 64
_MAX_INPUT_BYTES = 1 << 20  # a real payload has about 1 KB
_MAX_NAME_CHARS = 40
_COLORS = {"healthy": "32", "caution": "33", "danger": "31"}
# Backgrounds, because tmux's bar is green unless someone has changed it.
_TMUX_STYLES = {"healthy": "default", "caution": "fg=black,bg=yellow", "danger": "fg=brightwhite,bg=red"}
_COUNTED = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def main(arguments: list[str]) -> int:
    if arguments not in ([], ["--all"]) and (len(arguments) != 2 or arguments[0] != "--tmux"):
        sys.stderr.write(
            "Usage: ctxwatchd statusline [--tmux FOLDER | --all]\nTry 'ctxwatchd statusline --help' for help.\n"
        )
        return _USAGE_ERROR
    try:
        line = (
            _tally() if arguments == ["--all"] else _tmux_line(arguments[1]) if arguments else _agent_line(_payload())
        )
        os.write(1, f"{line}\n".encode())
    except Exception:  # a status line that cannot be drawn is blank; an error would be shown in its place
        return 0
    return 0


def _payload() -> dict[str, object]:
    if sys.stdin.isatty():
        sys.stderr.write("This command reads Claude Code's JSON on stdin. For yourself, try: ctxwatchd status\n")
        return {}
    return parsed(sys.stdin.buffer.read(_MAX_INPUT_BYTES))


def _agent_line(payload: dict[str, object]) -> str:
    if not payload:
        return ""
    record_window(payload)
    record_quota(payload)
    status = parsed(read_bytes(STATUS))
    running, sessions = is_alive(status.get("pid")), status.get("sessions")
    known = map(as_object, sessions) if running and isinstance(sessions, list) else iter(())
    session = next((one for one in known if one.get("id") == payload.get("session_id")), None)
    parts = [_name(as_object(payload.get("model")).get("display_name"))]
    parts += _daemons_figures(session) if session else [_agents_figures(payload)]
    if not running:
        parts.append(_painted("ctxwatchd is not running", "2"))
    return " · ".join(filter(None, parts))


def _daemons_figures(session: dict[str, object]) -> list[str]:
    about = "~" if session.get("tokens_source") == "estimated" else ""
    tokens = _number(session.get("tokens")) + _number(session.get("pending_tokens"))
    limit, window, level = _number(session.get("limit")), _number(session.get("window")), str(session.get("level"))
    gauge = _painted(f"ctx {about}{_number(session.get('percent')):.0f}%", _COLORS.get(level, "0"))
    parts = [f"{gauge} {about}{short_tokens(tokens)} of {short_tokens(limit)}"]
    if session.get("limit_assumed"):
        parts[0] += f" (assumed window {short_tokens(window)})"
    elif window != limit:
        parts[0] += f" (window {short_tokens(window)})"
    if isinstance(left := session.get("turns_left"), int) and level != "healthy":
        parts.append(f"~{turns(left)} left")
    if session.get("alerts"):
        parts.append(_painted("stuck", "1;31"))
    return parts


def _agents_figures(payload: dict[str, object]) -> str:
    """Uncoloured, and labelled as a share of the window, since the agent compacts well before that is full."""
    usage = as_object(as_object(payload.get("context_window")).get("current_usage"))
    tokens, window = sum(_number(usage.get(name)) for name in _COUNTED), told_window(payload)
    # Before the first reply, and after a compaction, the usage is null or zero; neither is a reading.
    return (
        f"{short_tokens(tokens)}, {100 * tokens / window:.0f}% of the {short_tokens(window)} window"
        if tokens and window
        else ""
    )


def _prompt_lines() -> list[str] | None:
    """None if the daemon is gone."""
    header, *lines = os.fsdecode(read_bytes(PROMPT)).split("\n")
    pid = header.removeprefix("ctxwatchd 1 ")
    return lines if pid.isdecimal() and is_alive(int(pid)) else None


def _tally() -> str:
    line = read_bytes(TALLY).strip()
    return line.decode() if line.replace(b" ", b"").isalnum() and _prompt_lines() is not None else ""


def _tmux_line(folder: str) -> str:
    if not (folder and (lines := _prompt_lines())):
        return ""
    here = os.path.realpath(folder).rstrip("/") + "/"
    for line in filter(None, lines):
        percent, level, mark, reach, project = line.split(" ", 4)
        if here == project or (reach == "below" and here.startswith(project)):
            stuck = f" #[{_TMUX_STYLES['danger']},bold]stuck" if mark == "stuck" else ""
            return f"#[{_TMUX_STYLES[level]}]ctx {int(percent)}%{stuck}#[default]"
    return ""


def _number(value: object) -> float:
    return value if isinstance(value, int | float) and 0 <= value < 1e12 else 0


def _name(value: object) -> str:
    return "".join(filter(str.isprintable, value[:_MAX_NAME_CHARS])) if isinstance(value, str) else ""


def _painted(text: str, code: str) -> str:
    return text if os.environ.get("NO_COLOR") else f"\x1b[{code}m{text}\x1b[0m"
