"""What the agent did and said lately, which tells a new try from another look at the last one."""

import re

from msgspec import Struct, field

from ctxwatchd.session.observer import Call, Moment
from ctxwatchd.shell.commands import Command
from ctxwatchd.text.clean import clip, one_line

_MAX_MOVES = 12
_MAX_PER_ATTEMPT = 3
_MAX_REPLIES = 4
_REPLY_CHARS = 600
_SAID_CHARS = 200
_CALL_CHARS = 120
_EDITING_TOOL = re.compile(r"edit|write|replace|insert|patch")
_CHANGE_OF_FOLDER = re.compile(r"^cd \S++ && ")


class Move(Struct, frozen=True, gc=False, array_like=True):
    """A call that may have changed something."""

    number: int
    action: str  # empty for an edit
    text: str  # the path or the command
    intent: str  # what the agent had just said


class Trail(Struct):
    calls: int = 0  # results so far; the clock of the detectors
    moves: list[Move] = field(default_factory=list)
    waited: int = 0  # the last call that slept
    started: Call | None = None  # the last command that did more than look; a log may be its output
    said: str = ""  # the end of the last reply about a failure, until a move takes it
    replies: list[tuple[int, str]] = field(default_factory=list)  # the starts of such replies, by call

    def hear(self, reply: str) -> None:
        """Keeps prose as it is: most failures pass, and then nobody needs it read."""
        self.said = reply if len(reply) <= _SAID_CHARS else reply[-_SAID_CHARS:].partition(" ")[2]
        self.replies = [*self.replies[1 - _MAX_REPLIES :], (self.calls, clip(reply, _REPLY_CHARS))]

    def _add(self, action: str, text: str) -> None:
        self.moves.append(Move(self.calls, action, text[: _CALL_CHARS * 2], self.said))
        self.said = ""
        del self.moves[:-_MAX_MOVES]

    def record(self, call: Call, command: Command) -> None:
        if call.kind == "edit":
            for path in dict.fromkeys(edit.path for edit in call.edits[:_MAX_PER_ATTEMPT]) or (call.target,):
                self._add("", path)
        elif call.kind == "shell":
            self._add(command.action, call.target)
        else:
            self._add(call.name, f"{call.name} {call.target}")

    def writer_of(self, log: str) -> Call | None:
        """The last command, if it sent its output to this file."""
        last = self.started
        return last if last and log in last.target and ">" in last.target else None

    def since(self, number: int, but: str) -> list[Move]:
        """Changes after a call, other than runs of the action `but`."""
        return [move for move in self.moves if move.number > number and not (move.action and move.action == but)]


def may_edit(call: Call) -> bool:
    """A subagent, or a tool that we know by its name alone."""
    return call.kind == "delegate" or (call.kind == "other" and _EDITING_TOOL.search(call.name.lower()) is not None)


def edited_in(moves: list[Move]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(move.text for move in moves if not move.action))[-_MAX_PER_ATTEMPT:]


def ran_in(moves: list[Move]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(brief(move.text) for move in moves if move.action))[-_MAX_PER_ATTEMPT:]


def brief(command: str) -> str:
    """One short line, fit to stand between backticks."""
    first, _, more = _CHANGE_OF_FOLDER.sub("", command.strip()).partition("\n")
    return clip(one_line(first).replace("`", "'") + (" …" if more else ""), _CALL_CHARS)


def name_of(call: Call, at: Moment) -> str:
    if not at.settings.privacy.store_text:
        return call.name
    if call.kind == "shell" or call.polls:
        return brief(call.polls or call.target)
    target = call.target if call.kind not in ("edit", "read") else short_path(call.target)
    return brief(f"{call.name} {target}")


def short_path(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]
