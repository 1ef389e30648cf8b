"""Puts tiktoken's vocabulary on disk, on request. Nothing else in ctxwatchd opens a network connection."""

import time
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from typing import Literal
from urllib.error import HTTPError
from urllib.request import urlopen

from ctxwatchd.errors import UserError
from ctxwatchd.storage.files import write_private
from ctxwatchd.text.clean import label
from ctxwatchd.tokens import vocabulary

MAX_BYTES = 4 << 20  # the file has 1.7 MB
_PIECE_BYTES = 64 << 10
_MAX_SILENCE_SECONDS = 20
_REMEDY = "Try again, name a mirror with --url, or bring the file yourself and use --from."


def state_of(path: Path) -> Literal["ready", "missing", "damaged"]:
    try:
        return "ready" if vocabulary.is_intact(_read(path)) else "damaged"
    except FileNotFoundError:
        return "missing"


def fetch_vocabulary(url: str, path: Path, seconds: float, progress: Callable[[int, int | None], object]) -> None:
    """`progress` is given the bytes so far, and the total if the server names one."""
    if not url.lower().startswith(("https://", "http://")):  # plain HTTP will do: the hash vouches for the content
        raise UserError(f"{label(url, 200)} is not an http or https address; use --from for a file")
    try:
        content = _download(url, seconds, progress)
    except (OSError, HTTPException, ValueError) as error:
        raise UserError(f"cannot download {label(url, 200)}: {_cause(error)}. {_REMEDY}") from error
    _save(content, label(url, 200), path)


def copy_vocabulary(source: Path, path: Path) -> None:
    try:
        content = _read(source)
    except OSError as error:
        raise UserError(f"cannot read {source}: {error.strerror}") from error
    _save(content, str(source), path)


def _download(url: str, seconds: float, progress: Callable[[int, int | None], object]) -> bytes:
    deadline = time.monotonic() + seconds
    content = bytearray()
    with urlopen(url, timeout=min(seconds, _MAX_SILENCE_SECONDS)) as response:
        total = response.length
        # `read1` returns with whatever has arrived, so a trickle cannot outlast the deadline.
        while piece := response.read1(_PIECE_BYTES):
            content += piece
            if max(len(content), total or 0) > MAX_BYTES:
                raise ValueError(f"it is larger than {MAX_BYTES >> 20} MB, so it is not the vocabulary")
            if time.monotonic() > deadline:
                raise TimeoutError
            progress(len(content), total)
    if len(content) < (total or 0):
        raise ValueError(f"the connection closed after {len(content):,} of {total:,} bytes")
    return bytes(content)


def _cause(error: Exception) -> str:
    if isinstance(error, HTTPError):
        error.close()
        return f"the server answered {error.code}"
    cause = getattr(error, "reason", error)
    return "timed out" if isinstance(cause, TimeoutError) else label(str(getattr(cause, "strerror", "") or cause), 200)


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_BYTES)


def _save(content: bytes, origin: str, path: Path) -> None:
    if not vocabulary.is_intact(content):
        raise UserError(f"{origin} is not {vocabulary.NAME}: its SHA-256 differs. Nothing was saved.")
    write_private(path, content, durable=True)
