"""Tells a failure that is being worked on from one that is only met again and again, and from the next of a batch."""

import re

from ctxwatchd.session.stuck.trail import Move, short_path
from ctxwatchd.shell.commands import Run, is_test
from ctxwatchd.text.terms import terms

_PROMPT_CHARS = 600
_MIN_STEM_CHARS = 4

_LINTER = re.compile(r"lint|credo|clippy|ruff|flake8|rubocop|vet$|mypy|pyright|tsc|type-?check")
_DEFINITIONS = re.compile(r"types?\b|typing|models?\b|schema|interface|config|\.d\.ts$|\.pyi$|pyproject")
_ABOUT_A_FAILURE = re.compile(
    r"\b(?:still|again|retry|try|same|fail|error|broke|wrong|bug|test|pass|work|instead|why|continue|keep"
    r"|fix (?:it|th[ai])|maybe|perhaps|think|check|look|debug|issue|problem|logs?\b|stop|revert)|\?"
)
_NEW_WORK = re.compile(
    r"\b(?:add|create|implement|write|rename|update|bump|remove|delete|move|change|make|refactor|document|replace"
    r"|translate|extract|upgrade|fix the|now|next)\b"
)
_VERSION = re.compile(r"(?<=\w)[=<>~@].*")
_INSTALLS = (" install", " add", " i", " get")
_SCRIPTED = ("python ", "node ", "ruby ", "bash ", "sh ", "php ", "perl ", "tsx ")


def is_new_task(prompt: str, failure: str) -> bool | None:
    """Whether a prompt turns away from a failure, or back to it; None if it says too little."""
    prompt = prompt[:_PROMPT_CHARS]
    words, failure = terms(prompt), failure.lower()
    if _ABOUT_A_FAILURE.search(prompt.lower()) or any(word in failure for word in words):
        return False
    return bool(words and _NEW_WORK.search(prompt.lower())) or None


def is_optional_check(action: str) -> bool:
    return is_test(action) or _LINTER.search(action) is not None


def commits_over(changes: list[Move]) -> bool:
    """Whether the agent's answer to a failure was to commit, with nothing else changed."""
    first = next((move for move in changes if move.action != "git add" or "git commit" in move.text), None)
    return first is not None and first.action.startswith("git ") and "git commit" in first.text


def file_of(place: str) -> str:
    return place.rpartition(":")[0].replace("\\", "/").removeprefix("./")


def touches(changes: list[Move], file: str) -> bool:
    name = short_path(file)
    return bool(name) and any(name in move.text for move in changes)


def is_backlog(action: str, place: str, error: str, changes: list[Move]) -> bool:
    """A linter's complaint about a file that was not touched is probably an old one, and not being worked on."""
    if not (place and _LINTER.search(action)) or touches(changes, file_of(place)):
        return False
    # A type error is often mended where the type is defined.
    names = [short_path(move.text).lower() for move in changes if not move.action]
    stems = [stem for name in names if len(stem := name.partition(".")[0]) >= _MIN_STEM_CHARS]
    return not (any(map(_DEFINITIONS.search, names)) or any(f"'{stem}" in error.lower() for stem in stems))


def is_elsewhere(last_place: str, place: str, changes: list[Move]) -> bool:
    """Whether the same message now comes from another file, other than a fresh script for the same attempt."""
    last, new = f"/{file_of(last_place)}", f"/{file_of(place)}"
    # One file may be spelled from any folder above it.
    if not (last_place and place) or last.endswith(new) or new.endswith(last):
        return False
    return touches(changes, last) or not (touches(changes, new) or place.startswith("/tmp/"))


def is_next_item(last: Run, new: Run) -> bool:
    """A retry keeps its operands; the same command on others is batch work."""
    if new.action != last.action:
        return any(new.action.startswith(program) and last.action.startswith(program) for program in _SCRIPTED)
    return bool(_dropped(last, new))


def is_next_file(last: Run, new: Run, changes: list[Move]) -> bool:
    """The file that was complained of has been edited, and the command has gone on to another."""
    if new.action != last.action or not _dropped(new, last):
        return False
    return any("." in short_path(operand)[1:] and touches(changes, operand) for operand in _dropped(last, new))


def _dropped(last: Run, new: Run) -> list[str]:
    staying = _operands(new)
    return [operand for operand in _operands(last) if operand not in staying]


def _operands(run: Run) -> list[str]:
    words = [word for word in run.words if word[0] != "-" and " " not in word]
    return [_VERSION.sub("", word.strip("\"'")) for word in words] if run.action.endswith(_INSTALLS) else words
