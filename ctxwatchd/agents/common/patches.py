"""OpenAI's `apply_patch` format, which Codex, Copilot CLI, OpenCode and Cursor hand to GPT models."""

import re

from ctxwatchd.events import Change

PATCH_START = "*** Begin Patch"
_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: ([^\n]*)", re.MULTILINE)
_MOVE = "*** Move to: "


def changes_in(patch: str) -> tuple[Change, ...]:
    """One change per file; a move is a deletion and an edit."""
    changes: list[Change] = []
    pieces = _FILE.split(patch.partition("\n*** End Patch")[0])
    for action, named, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        path, lines = named.strip(), body.split("\n")[1:]
        if action == "Delete":
            changes.append(Change(path, deletes=True))
        elif action == "Add":
            changes.append(Change(path, new=_side(lines, "+")))
        elif lines and lines[0].startswith(_MOVE):
            changes += [hunks(lines[0].removeprefix(_MOVE).strip(), lines), Change(path, deletes=True)]
        else:
            changes.append(hunks(path, lines))
    return tuple(changes)


def hunks(path: str, lines: list[str]) -> Change:
    """The lines of a diff as one change. Context stays on both sides, so that an undo is the exact reverse."""
    # An empty `old` would mean that the whole file was written.
    return Change(path, _side(lines, " -") or "\n", _side(lines, " +") or "\n")


def _side(lines: list[str], marks: str) -> str:
    return "\n".join([line[1:] for line in lines if line and line[0] in marks])
