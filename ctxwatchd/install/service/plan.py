"""Changes as data, so that they can be shown before they are made."""

import shlex
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from msgspec import Struct

from ctxwatchd.errors import UserError
from ctxwatchd.storage.files import write_private
from ctxwatchd.text.clean import clip, one_line

_COMMAND_SECONDS = 120  # longer than systemd waits for a start
_RETRY_SECONDS = 1
_MAX_MESSAGE_CHARS = 400


class WriteFile(Struct, frozen=True):
    path: Path
    content: str

    def __str__(self) -> str:
        return f"write {self.path}"


class Remove(Struct, frozen=True):
    path: Path

    def __str__(self) -> str:
        return f"remove {self.path}"


class SetAside(Struct, frozen=True):
    """For a file in our place that someone else wrote."""

    path: Path
    new_path: Path

    def __str__(self) -> str:
        return f"rename {self.path} to {self.new_path.name}"


class RunProgram(Struct, frozen=True):
    arguments: tuple[str, ...]
    remedy: str = ""  # said when it fails
    may_fail: bool = False
    attempts: int = 1

    def __str__(self) -> str:
        return f"run {shlex.join(self.arguments)}"


Operation: TypeAlias = WriteFile | Remove | SetAside | RunProgram  # `str(operation)` is one line for people


def apply_plan(operations: Sequence[Operation]) -> None:
    """Stops at the first operation that fails."""
    for operation in operations:
        match operation:
            case WriteFile():
                write_private(operation.path, operation.content, durable=True)
            case Remove():
                operation.path.unlink(missing_ok=True)
            case SetAside():
                operation.path.rename(operation.new_path)
            case RunProgram():
                _run(operation)


def ask(*arguments: str) -> tuple[bool, str]:
    """Whether a command succeeded, with its output if so, and else its complaint in one line."""
    try:
        done = subprocess.run(
            arguments, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=_COMMAND_SECONDS
        )
    except OSError as error:
        return False, f"{arguments[0]}: {error.strerror}"
    except subprocess.TimeoutExpired:
        return False, f"no answer in {_COMMAND_SECONDS} s"
    if done.returncode:
        return False, clip(one_line(done.stderr or done.stdout), _MAX_MESSAGE_CHARS) or f"exit status {done.returncode}"
    return True, done.stdout


def _run(operation: RunProgram) -> None:
    for attempt in range(operation.attempts):
        if attempt:
            time.sleep(_RETRY_SECONDS)
        succeeded, complaint = ask(*operation.arguments)
        if succeeded or operation.may_fail:
            return
    raise UserError(f"`{shlex.join(operation.arguments)}` failed: {complaint.rstrip('.')}. {operation.remedy}".rstrip())
