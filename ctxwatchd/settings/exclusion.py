"""Whether a folder is in `watch.exclude`, by any name that it has. The quick commands use this too."""

import glob
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice

from ctxwatchd.errors import UserError
from ctxwatchd.settings.patterns import covers, fault_of
from ctxwatchd.storage.layout import EXCLUDED, state_folder
from ctxwatchd.storage.patience import within
from ctxwatchd.storage.projects import current_path, project_of, repository_of

_PATIENCE_SECONDS = 0.5  # a pattern may well name a mount that is dead
_KEPT_SECONDS = 2
_MAX_MATCHES = 5_000  # of a pattern, looked at for links
_WILDCARD_PART = re.compile(r"/[^/*?\[]*[*?\[]")


def is_excluded(patterns: Sequence[str], *folders: str | None) -> bool:
    """Give the folder in which a session started, where that is known, as well as its project. This can block."""
    if not patterns:
        return False
    spellings = _spellings(tuple(patterns), int(time.monotonic()) // _KEPT_SECONDS)
    names = (name for folder in dict.fromkeys(folders) if folder for name in _names(folder))
    if any(covers(pattern, name) for name in names for pattern in spellings):
        return True
    gone = (folder for folder in folders if folder and not os.path.lexists(folder))
    return any(os.path.exists(_mark(pattern, folder)) for folder in gone for pattern in patterns)


def is_excluded_for_good(patterns: Sequence[str], folder: str, project: str | None) -> bool:
    """The same, for the daemon. It leaves a mark for a worktree, since nothing ties a deleted one to its repository."""
    from pathlib import Path

    from ctxwatchd.storage.files import write_private

    if not is_excluded(patterns, folder, project):
        return False
    if project and repository_of(project) != project:
        with suppress(OSError):
            for pattern in (pattern for pattern in patterns if is_excluded([pattern], folder)):
                write_private(Path(_mark(pattern, folder)), "")
    return True


def refuse_excluded(patterns: Sequence[str], *folders: str | None) -> None:
    for folder in folders:
        if is_excluded(patterns, folder):
            raise UserError(f"{folder} is excluded by watch.exclude in the settings")


def resolved(pattern: str) -> str:
    """With the links before its first wildcard followed, since a project is known by its real path."""
    fixed = _fixed_part(pattern)
    real = within(_PATIENCE_SECONDS, partial(os.path.realpath, fixed)) if os.path.isabs(fixed) else None
    return glob.escape(real) + pattern[len(fixed) :] if real and real != os.path.normpath(fixed) else pattern


def matches_nothing(pattern: str) -> bool:
    """Whether it is faulty, or the folder that it starts from is missing."""
    if not os.path.isabs(fixed := _fixed_part(pattern)):
        return bool(fault_of(pattern))
    is_there = within(_PATIENCE_SECONDS, partial(os.path.isdir, fixed))
    return is_there is False or (fixed != pattern and bool(fault_of(pattern[len(fixed) :])))


def _fixed_part(pattern: str) -> str:
    return pattern[: found.start()] if (found := _WILDCARD_PART.search(pattern)) else pattern


def _mark(pattern: str, folder: str) -> str:
    """It names neither, and lapses with the pattern."""
    from hashlib import blake2b

    digest = blake2b(f"{pattern}\0{folder}".encode("utf-8", "replace"), digest_size=12).hexdigest()
    return os.path.join(state_folder(), EXCLUDED, digest)


def _names(folder: str) -> Iterator[str]:
    yield folder
    if project := project_of(folder):
        yield (real := os.path.realpath(folder))
        yield (real := current_path(real))
        if (main := repository_of(project)) != project:
            yield main + real.removeprefix(project)


@lru_cache(maxsize=1)
def _spellings(patterns: tuple[str, ...], _period: int) -> frozenset[str]:
    targets = (within(_PATIENCE_SECONDS, partial(_link_targets, pattern)) or () for pattern in patterns)
    return frozenset((*patterns, *map(resolved, patterns))).union(*targets)


def _link_targets(pattern: str) -> list[str]:
    """`~/scratch/*` also means where `~/scratch/link` leads."""
    matches = islice(glob.iglob(pattern, include_hidden=True), _MAX_MATCHES) if os.path.isabs(pattern) else ()
    return [glob.escape(real) for match in matches if (real := os.path.realpath(match)) != os.path.normpath(match)]
