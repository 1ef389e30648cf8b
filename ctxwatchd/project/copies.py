"""Copies mapped documents into a project, and takes them out again where they have come to do harm."""

import glob
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePosixPath
from zlib import crc32

from msgspec import Struct, field

from ctxwatchd.errors import reason_of
from ctxwatchd.project import writer
from ctxwatchd.project.block import text_in
from ctxwatchd.project.documents import Copy, document_name, keep_document
from ctxwatchd.project.folders import RefusedError, opened, read_in, unfit_reason
from ctxwatchd.project.hazards import candidates, place
from ctxwatchd.project.ours import is_ignored_wrongly
from ctxwatchd.project.tree import Tree
from ctxwatchd.settings.exclusion import is_excluded
from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.files import locked, read_text, write_private
from ctxwatchd.storage.layout import COPIES
from ctxwatchd.storage.paths import project_folder
from ctxwatchd.storage.records import Format

_MAX_COPIES = 1_000  # a journal adds one a day


class _Copies(Struct):
    version: int = 1
    files: dict[str, int] = field(default_factory=dict)  # by path; a checksum for JSON, which has no markers


_FORMAT = Format(_Copies, cache=True)


def deliver(copy: Copy) -> str:
    """Writes a copy into its project. Returns why that failed, if it did."""
    project = copy.project
    try:
        if reason := unfit_reason(project):
            return reason
        wanted, known = place(project, copy.relative, Tree()), _recorded(project)
        for path in candidates(copy.relative):
            if path != wanted.path and path in known:
                _withdraw(project, path, known[path])
        if not wanted.path:
            return wanted.explanation
        writer.put(project, wanted.path, copy.text, replaces=copy.replaces)
        _record(project, wanted.path, _checksum(wanted.path, copy.text.encode()))
    except (RefusedError, OSError) as error:
        return reason_of(error)
    return ""


def store_document(project: str | None, name: str, text: str, settings: Settings) -> str:
    """Keeps and delivers at once, for a command. Returns why the project's copy failed, if it did."""
    return "".join(map(deliver, keep_document(project, name, text, settings)))


def copies_in(project: str) -> list[str]:
    return list(_recorded(project))


def misplaced(project: str, settings: Settings, tree: Tree) -> dict[str, int]:
    """The copies that are gone, are in a tool's way, or that git treats wrongly. It writes nothing."""
    known = dict(_unrecorded(project, settings, tree)) | _recorded(project)
    if not known or unfit_reason(project):
        return {}
    return {
        path: checksum
        for path, checksum in known.items()
        if _target(project, path, settings, tree) != path
        or is_ignored_wrongly(project, path, tree)
        or not tree.content(os.path.join(project, path))
    }


def rearrange(project: str, settings: Settings) -> str:
    """Moves each misplaced copy, or takes it out. Returns why that failed, if it did."""
    problem = ""
    for path, checksum in misplaced(project, settings, Tree()).items():
        try:
            text, target = _our_text(project, path, checksum), _target(project, path, settings, Tree())
            if text is None or target != path:
                _withdraw(project, path, checksum)
            if text is not None and target:
                try:
                    writer.put(project, target, text, replaces=text)
                    _record(project, target, checksum)
                except RefusedError:
                    _archive(project, path, text)
                    _record(project, path, None)
        except (RefusedError, OSError) as error:
            problem = reason_of(error)
    return problem


def _target(project: str, path: str, settings: Settings, tree: Tree) -> str:
    return "" if is_excluded(settings.watch.exclude, project) else place(project, path, tree).path


def _withdraw(project: str, path: str, checksum: int) -> None:
    if (text := _our_text(project, path, checksum)) is not None:
        _archive(project, path, text)
    writer.take_out(project, path, whole=text is not None and path.endswith(".json"))
    _record(project, path, None)


def _archive(project: str, path: str, text: str) -> None:
    """The state directory may have dropped its original by now."""
    write_private(project_folder(project) / "archive" / f"withdrawn-{PurePosixPath(path).name}", text, durable=True)


def _our_text(project: str, path: str, checksum: int) -> str | None:
    *folders, name = PurePosixPath(path).parts
    with suppress(FileNotFoundError, RefusedError), opened(project, folders, create=False) as folder:
        content = read_in(folder, name) or b""
        if not name.endswith(".json"):
            return text_in(content)
        if content and crc32(content) == checksum:
            return content.decode("utf-8", "replace")
    return None


def _unrecorded(project: str, settings: Settings, tree: Tree) -> Iterator[tuple[str, int]]:
    """What an earlier release, which kept no list, wrote to the places that are mapped now."""
    for name, mapped in settings.files:
        if name == "note" or not mapped:
            continue
        pattern = glob.escape(mapped + "{name}" * mapped.endswith("/")).replace("{date}", "*")
        pattern = pattern.replace("{name}", "*/*" if name == "export" else "*")
        for path in (
            one for form in candidates(pattern) for one in islice(glob.iglob(form, root_dir=project), _MAX_COPIES)
        ):
            content = tree.content(os.path.join(project, path))
            if path.endswith(".json"):
                if content.decode("utf-8", "replace") == read_text(project_folder(project) / document_name(name)):
                    yield path, crc32(content)
            elif b"<!-- ctxwatchd:begin" in content:
                yield path, 0


def _checksum(path: str, content: bytes) -> int:
    return crc32(content) if path.endswith(".json") else 0


def _file(project: str) -> Path:
    return project_folder(project) / COPIES


def _recorded(project: str) -> dict[str, int]:
    return (_FORMAT.read(_file(project)).value or _Copies()).files


def _record(project: str, path: str, checksum: int | None) -> None:
    if _recorded(project).get(path) != checksum:
        with locked(project_folder(project)):
            files = {name: known for name, known in _recorded(project).items() if name != path}
            files |= {} if checksum is None else {path: checksum}
            _FORMAT.write(_file(project), _Copies(files=dict(list(files.items())[-_MAX_COPIES:])))
