"""Which project a folder belongs to, and where that project's things are filed. The quick commands use this.

They are filed by path. A project that has moved is known again by its folder's inode and time of birth, which a
rename keeps and a clone or a copy does not; or else, as after a move to another disk, by our note in it.
"""

import json
import os
import sys
from functools import lru_cache

from ctxwatchd.storage.layout import NOTE, PROJECTS, SESSIONS, SHELF, WHEREABOUTS, state_folder

_MARKERS = (".git", ".hg", ".jj", ".sl")
_MAX_POINTER_BYTES = 4_096  # a path
_USUAL_NOTES = ("memory/CRASH_CONTEXT.md", ".memory/CRASH_CONTEXT.md")
_MAX_NOTE_BYTES = 1 << 20
_MAX_MOVES = 16  # in a row
_MAX_LISTED_FOLDERS = 100
# See statx(2). Of its answer we read the mask of valid fields, and the time of birth.
_STATX_BYTES, _STATX_LAYOUT, _STATX_BTIME, _AT_FDCWD, _NO_FOLLOW = 256, "=I76xqI", 0x800, -100, 0x100
_MAX_REMEMBERED = 256  # far more worktrees than have a live session

# A session's last records can be written after its throw-away worktree is gone.
_repositories: dict[str, str] = {}


def project_of(cwd: str, since: float = 0.0) -> str | None:
    """The worktree root above a folder, else the folder. It need not exist, nor be fit to write to."""
    if not os.path.isabs(cwd) or "\0" in cwd:
        return None
    folder = candidate = current_path(os.path.realpath(cwd), since)
    while not is_home_or_above(candidate):
        if any(os.path.lexists(os.path.join(candidate, marker)) for marker in _MARKERS):
            folder = candidate
            break
        candidate = os.path.dirname(candidate)
    return folder.encode("utf-8", "replace").decode()


def repository_of(project: str) -> str:
    """The main worktree of a linked git worktree, or its bare repository. Any other project is its own.

    The answer only names a folder of our state. Nothing is ever written at this path.
    """
    marker = os.path.join(project, ".git")
    if not os.path.lexists(marker):
        return _repositories.get(project, project)
    _repositories.pop(project, None)
    private = current_path(_pointed_to(marker, "gitdir: "))
    worktrees = os.path.dirname(private)
    # Anyone can ship a `.git` file. Only the repository's own pointer back shows that the worktree is its.
    if os.path.basename(worktrees) != "worktrees" or _pointed_to(f"{private}/gitdir") != os.path.realpath(marker):
        return project
    if os.path.islink(marker):  # it could borrow a real worktree's file
        return project
    common = os.path.dirname(worktrees)
    main = os.path.dirname(common) if os.path.basename(common) in (".git", ".bare") else common
    if len(_repositories) >= _MAX_REMEMBERED:
        _repositories.clear()
    _repositories[project] = main = main.encode("utf-8", "replace").decode()
    return main


def current_path(folder: str, since: float = 0.0) -> str:
    """Where a folder is now, if its project is known to have moved.

    Another project may have taken the old place. `since`, a time at which the folder was in use, tells which is meant.
    """
    moved = _whereabouts("moved")
    for _ in range(_MAX_MOVES if moved else 0):
        old = max((old for old in moved if f"{folder}/".startswith(f"{old}/")), key=len, default=None)
        if old is None:
            break
        if since and (birth := birth_of(old)):
            if float(birth.partition(" ")[2]) <= since:
                break
        elif _is_folder(old) or _has_state(old):
            break
        folder = moved[old] + folder[len(old) :]
    return folder


def has_moved(folder: str) -> bool:
    """Whether a project has ever moved away from here."""
    return any(f"{folder}/".startswith(f"{old}/") for old in _whereabouts("moved"))


def filed_under(project: str) -> str:
    """The project's path, or the one that it had before a move that no writer has taken note of yet."""
    if _has_state(project):
        # If those things belong to a project that has moved away, the answer is a name under which nothing is filed.
        return f"{project}/." if _is_folder(project) and moved_nearby(project) else project
    if (births := _whereabouts("births")) and (birth := birth_of(project)):
        for old, known in births.items():
            if known == birth and birth_of(old) != birth and _has_state(old):
                return old
    old = _owner_of_note_in(project)
    return old if old and not moved_nearby(old) else project  # or else this is only a copy of it


def moved_nearby(project: str) -> str:
    """Where the folder that was known at this path lies now, if it is beside that place or one level further down."""
    known = _whereabouts("births").get(project)
    if not known or birth_of(project) == known:
        return ""
    parent = os.path.dirname(project)
    beside = _folders_in(parent)
    # On macOS, listing the folders in the home brings up permission dialogs.
    further = [] if is_home_or_above(parent) else beside[:_MAX_LISTED_FOLDERS]
    for entry in (*beside, *(inner for folder in further for inner in _folders_in(folder.path))):
        if known.startswith(f"{entry.inode()} ") and birth_of(entry.path) == known and not _has_state(entry.path):
            return entry.path
    return ""


def birth_of(folder: str) -> str:
    """Its inode and time of birth; empty where the system does not tell. Inodes alone are used again."""
    try:
        found = os.lstat(folder)
        if sys.platform != "linux":
            return f"{found.st_ino} {found.st_birthtime}"
        import ctypes  # Python does not give the time of birth on Linux
        import struct

        answer = ctypes.create_string_buffer(_STATX_BYTES)
        failed = ctypes.CDLL(None).statx(_AT_FDCWD, os.fsencode(folder), _NO_FOLLOW, _STATX_BTIME, answer)
    except (OSError, ValueError, AttributeError, ImportError):
        return ""
    fields, seconds, nanoseconds = struct.unpack_from(_STATX_LAYOUT, answer)
    return f"{found.st_ino} {seconds}.{nanoseconds:09}" if not failed and fields & _STATX_BTIME and seconds else ""


def _is_folder(path: str) -> bool:
    """A link that was left in a project's old place is none."""
    return os.path.isdir(path) and not os.path.islink(path)


def _folders_in(folder: str) -> "list[os.DirEntry[str]]":
    try:
        with os.scandir(folder) as entries:
            return [entry for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []


def usual_note_in(project: str) -> str:
    """The file in one of the usual places that holds a note of ours, if any does."""
    holding = (name for name in _USUAL_NOTES if b"<!-- ctxwatchd:" in _start_of(f"{project}/{name}", _MAX_NOTE_BYTES))
    return next(holding, "")


def _has_state(project: str) -> bool:
    return os.path.isdir(os.path.join(state_folder(), PROJECTS, folder_name(project)))


def _owner_of_note_in(project: str) -> str:
    """The old path of a project that is gone from there, if its note lies in this one; else empty."""
    shown = b"".join(_start_of(os.path.join(project, name), _MAX_NOTE_BYTES) for name in _USUAL_NOTES)
    projects = os.path.join(state_folder(), PROJECTS)
    for name in _listed(projects) if shown else ():
        old = _object_in(os.path.join(projects, name, SHELF)).get("project")
        if isinstance(old, str) and not _is_folder(old) and folder_name(old) == name:
            sessions = os.path.join(projects, name, SESSIONS)
            notes = (_start_of(os.path.join(sessions, key, NOTE), _MAX_NOTE_BYTES) for key in _listed(sessions))
            # A note's last line names its session, in a quick save too.
            ends = (note.rstrip().rpartition(b"\n")[2] for note in notes)
            if any(last.startswith(b"- For anything else") and last in shown for last in ends):
                return old
    return ""


def _whereabouts(field: str) -> dict[str, str]:
    """Read as plain JSON, to stay light. `moves` writes the file."""
    path = os.path.join(state_folder(), WHEREABOUTS)
    try:
        found = os.stat(path)
    except OSError:
        return {}
    return _strings_in(path, field, (found.st_ino, found.st_mtime_ns, found.st_size))


@lru_cache(maxsize=2)
def _strings_in(path: str, field: str, _stamp: tuple[int, ...]) -> dict[str, str]:
    table = _object_in(path).get(field)
    return {key: value for key, value in table.items() if isinstance(value, str)} if isinstance(table, dict) else {}


def _object_in(path: str) -> dict[str, object]:
    try:
        value = json.loads(_start_of(path, -1))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _listed(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _start_of(file: str, size: int) -> bytes:
    if not os.path.isfile(file):  # a pipe would block
        return b""
    try:
        with open(file, "rb") as opened:
            return opened.read(size)
    except OSError:
        return b""


def _pointed_to(file: str, prefix: str = "") -> str:
    """The path that one of git's pointer files holds, resolved; empty if it is no such file."""
    text = os.fsdecode(_start_of(file, _MAX_POINTER_BYTES)).rstrip("\r\n")
    if not text or not text.startswith(prefix) or "\0" in text:
        return ""
    return os.path.realpath(os.path.join(os.path.dirname(file), text.removeprefix(prefix)))


def is_home_or_above(folder: str) -> bool:
    return _resolved(os.path.expanduser("~")).startswith(folder.rstrip("/") + "/")


@lru_cache(maxsize=1)
def _resolved(home: str) -> str:
    return os.path.join(os.path.realpath(home), "")


@lru_cache(maxsize=64)
def folder_name(project: str | None) -> str:
    if not project:
        return "no-project"
    from hashlib import blake2b  # slow to import, and most hook calls do without it

    readable = "".join(c if c.isascii() and c.isalnum() else "-" for c in os.path.basename(project)[:40]).strip("-")
    return f"{readable or 'project'}-{blake2b(project.encode('utf-8', 'replace'), digest_size=5).hexdigest()}"
