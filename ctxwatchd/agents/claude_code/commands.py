"""What Claude Code's built-in commands show: a request, a move to another folder, or another window."""

import re
from typing import Literal, NamedTuple

from ctxwatchd.agents.claude_code.prompts import tagged

_OUTPUT = "<local-command-stdout>"
_NAME = "<command-name>"
_SEARCHED_CHARS = 5_000  # a goal has at most 4,000
_STYLE = re.compile(r"\x1b\[[\d;]{0,20}m")
_ENDS_A_GOAL = ("clear", "stop", "off", "reset", "none", "cancel")


class Effect(NamedTuple):
    kind: Literal["", "goal", "no goal", "request", "moved", "long window", "usual window"] = ""
    text: str = ""


def effect_of(text: str) -> Effect:
    """A command and its output are a record each."""
    start = text[:_SEARCHED_CHARS].lstrip()
    if start.startswith(_OUTPUT):
        return _of_output(_STYLE.sub("", tagged(start, "local-command-stdout")))
    if not start.startswith(_NAME):
        return Effect()
    name, argument = tagged(start, "command-name").lstrip("/"), tagged(start, "command-args")
    if name == "goal" and argument:
        return Effect("no goal") if argument.lower() in _ENDS_A_GOAL else Effect("goal", argument)
    # With words after it, /plan sends them to the model.
    return Effect("request", argument) if name == "plan" and " " in argument else Effect()


def _of_output(output: str) -> Effect:
    if output.startswith("Goal set: "):
        return Effect("goal", output.removeprefix("Goal set: "))
    if output.startswith("Moved to "):
        return Effect("moved")
    if output.startswith(("Set model to ", "Kept model as ")):
        is_long = "[1m]" in output.lower() or "1m context" in output.lower()
        return Effect("long window" if is_long else "usual window")
    return Effect()
