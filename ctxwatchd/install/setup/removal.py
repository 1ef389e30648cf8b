"""The offers of `setup --undo`."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from ctxwatchd.agents.base import read_settings
from ctxwatchd.agents.hooks import HookFormat
from ctxwatchd.errors import UserError, reason_of
from ctxwatchd.install.hooks.plan import found_agents, plan_uninstall
from ctxwatchd.install.hooks.status import status_of
from ctxwatchd.install.service.manager import Manager
from ctxwatchd.install.service.plan import Operation, apply_plan
from ctxwatchd.install.setup.offer import Offer, describe_changes, describe_operations
from ctxwatchd.notes.index import Shelf
from ctxwatchd.notes.shelf import all_shelves
from ctxwatchd.project import writer
from ctxwatchd.project.folders import RefusedError
from ctxwatchd.reading.lookup import this_project
from ctxwatchd.status.file import daemon_is_running
from ctxwatchd.storage.moves import search
from ctxwatchd.storage.paths import config_file, state_folder, vocabulary_file, with_tilde
from ctxwatchd.storage.projects import usual_note_in


def offer_service_removal(manager: Manager) -> Offer:
    operations = manager.uninstall_plan()
    return Offer(
        "", partial(_remove_service, manager, operations), "Stop and remove it?", describe_operations(operations)
    )


def _remove_service(manager: Manager, operations: Sequence[Operation]) -> None:
    apply_plan(operations)
    if manager.activity()[0]:
        raise UserError(f"{manager.name} has not stopped the daemon; logging out will")


def agents_with_ours() -> Iterator[HookFormat]:
    """An agent whose settings cannot be parsed counts if they name us, so the user is told that our entries stay."""
    for agent in found_agents():
        found = status_of(agent)
        is_named = found.state == "unreadable" and b"ctxwatchd" in read_settings(found.path)
        if is_named or found.state not in ("unreadable", "not installed") or found.skills or found.status_line:
            yield agent


def offer_hooks_removal(agent: HookFormat) -> Offer:
    plan = plan_uninstall(agent)
    brief = describe_changes(plan.changes, in_full=False)
    return Offer("", plan.apply, "Remove them?", brief, describe_changes(plan.changes))


def offer_tokenizer_removal() -> Offer:
    return Offer("", partial(_remove, [vocabulary_file()]), "Remove it?", [f"remove {with_tilde(vocabulary_file())}"])


def stored_files() -> list[Path]:
    """All in the state directory but the settings and the vocabulary, which on macOS lie there too."""
    with suppress(FileNotFoundError, NotADirectoryError):
        return sorted(set(state_folder().iterdir()) - {config_file(), vocabulary_file()})
    return []


def published_shelves() -> list[Shelf]:
    """Shelves whose note lies in a project. A moved project is sought here, near its old place and in the home."""
    shelves = [shelf for shelf in all_shelves() if shelf.project]
    for shelf in shelves:  # an index that was made again does not know where the note went
        shelf.published = shelf.published or usual_note_in(shelf.project or "")
    shelves = [shelf for shelf in shelves if shelf.published]
    gone = {(old, shelf.published) for shelf in shelves if (old := shelf.project) and not os.path.lexists(old)}
    if gone:
        near = (next(filter(os.path.isdir, Path(old).parents)) for old, _ in gone)
        here = Path(this_project() or Path.home())
        found = search(gone, [here, *near, Path.home()])
        for shelf in shelves:
            shelf.project = found.get(shelf.project or "", shelf.project)
    return [shelf for shelf in shelves if os.path.lexists(_file_of(shelf))]


def offer_purge(*, asked_for: bool) -> Offer:
    changes = [f"take our note out of {with_tilde(_file_of(shelf))}" for shelf in published_shelves()]
    spared = f", except {config_file().name}" if config_file().parent == state_folder() else ""
    changes.append(f"remove all in {with_tilde(state_folder())}{spared}")
    summary = "Recovery notes, project memory and reports. They cannot be brought back."
    return Offer(summary, _purge, "Delete them too?", changes, recommended=asked_for)


def _purge() -> None:
    if daemon_is_running():
        raise UserError("the daemon is still running, and would write them again; stop it first")
    refusals = []
    for shelf in published_shelves():
        try:
            writer.take_out(shelf.project or "", shelf.published)
        except (RefusedError, OSError) as error:
            refusals.append(f"{_file_of(shelf)} ({reason_of(error)})")
    _remove(stored_files())
    if refusals:
        raise UserError(f"all is deleted except {', '.join(refusals)}")


def _remove(paths: Sequence[Path]) -> None:
    """Their folder goes with the last of them."""
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
        with suppress(OSError):
            path.parent.rmdir()


def _file_of(shelf: Shelf) -> str:
    return os.path.join(shelf.project or "", shelf.published)
