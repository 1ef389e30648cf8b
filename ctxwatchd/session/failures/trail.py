"""What the agent changed lately, which tells a new try from another look at the last one."""

import re

from msgspec import Struct, field

from ctxwatchd.session.calls import Call, short_path

_MAX_MOVES = 12
_MAX_FILES = 3  # of one call
_TEXT_CHARS = 240
_EDITING_TOOL = re.compile(r"edit|write|replace|insert|patch")


class Move(Struct, frozen=True, gc=False, array_like=True):
    """A call that may have changed something."""

    number: int
    action: str  # empty for an edit
    text: str  # the path or the command
    commits: bool = False
    goes_back: bool = False  # to an older state of the files


class Trail(Struct):
    calls: int = 0  # results so far; the clock by which failures and alerts age
    moves: list[Move] = field(default_factory=list)
    waited: int = 0  # the last call that slept
    started: Call | None = None  # the last command that did more than look; a log may be its output

    def record(self, call: Call) -> None:
        command = call.command
        if call.kind == "edit":
            paths = dict.fromkeys(edit.path for edit in call.edits[:_MAX_FILES]) or (call.target,)
            self.moves += (Move(self.calls, "", path[:_TEXT_CHARS]) for path in paths)
        elif call.kind == "shell" and command.changes:
            text, commits = call.target[:_TEXT_CHARS], command.commit is not None
            self.moves.append(Move(self.calls, command.action, text, commits, command.stays_back))
        elif call.kind == "delegate" or (call.kind == "other" and _EDITING_TOOL.search(call.name.lower())):
            self.moves.append(Move(self.calls, call.name, f"{call.name} {call.target}"[:_TEXT_CHARS]))
        del self.moves[:-_MAX_MOVES]

    def writer_of(self, log: str) -> Call | None:
        """The last command, if it sent its output to this file."""
        last = self.started
        return last if last and short_path(log) in map(short_path, last.command.outputs) else None

    def since(self, number: int, but: str) -> list[Move]:
        """Moves after a call, other than runs of the action `but`."""
        return [move for move in self.moves if move.number > number and not (move.action and move.action == but)]


def touches(moves: list[Move], file: str) -> bool:
    name = short_path(file)
    return bool(name) and any(name in move.text for move in moves)
