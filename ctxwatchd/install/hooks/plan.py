"""Works out what an install or an uninstall would change. Nothing is written until a plan is applied."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ctxwatchd.agents.hooks import HookFormat, hook_formats
from ctxwatchd.errors import UserError
from ctxwatchd.install import skills as skill
from ctxwatchd.install.hooks.changes import FileChange, is_writable, read_text
from ctxwatchd.install.hooks.toml_entries import entries_in

# The backup lies beside the file, where people look for it. It may hold keys, so it stays out of our own folders.
BACKUP_SUFFIX = ".ctxwatchd-backup"


class HookPlan(NamedTuple):
    agent: HookFormat
    changes: list[FileChange]  # empty if all is as wanted
    notices: list[str]  # for the user, whether or not it is applied

    def diff(self) -> str:
        return "".join(change.diff() for change in self.changes)

    def apply(self) -> None:
        """All of it or, as far as a failing disk allows, none."""
        for done, change in enumerate(self.changes):
            try:
                change.apply()
            except UserError:
                with suppress(UserError):
                    self._replace(changes=self.changes[:done]).undo()
                raise

    def undo(self) -> None:
        """Takes back `apply`. A file that has changed since is an error; `plan_uninstall` copes with that."""
        for change in reversed(self.changes):
            change.reversed().apply()


def folder_of(agent: HookFormat) -> Path:
    return agent.folder(Path.home(), os.environ)


def found_agents() -> list[HookFormat]:
    return [agent for agent in hook_formats().values() if agent.is_at_home(folder_of(agent))]


def own_program() -> list[str]:
    """How an agent starts us, whatever its PATH. Links stay unresolved: pipx's and Homebrew's outlast an upgrade."""
    for path in (Path(sys.argv[0]).absolute(), Path(sys.executable).with_name("ctxwatchd")):
        if path.name == "ctxwatchd" and path.is_file() and os.access(path, os.X_OK):
            return [os.path.normpath(path)]
    return [sys.executable, "-P", "-m", "ctxwatchd"]  # -P: hooks run in the project, whose modules must not load


def plan_install(
    agent: HookFormat, *, status_line: bool = False, skills: bool = True, program: Sequence[str] = ()
) -> HookPlan:
    """Raises `UserError` for settings that cannot be edited safely."""
    program, folder = program or own_program(), folder_of(agent)
    plan = _plan_settings(agent, program, hooks=True, status_line=status_line)
    if skills:
        _plan_skills(plan, folder, program)
    return plan


def plan_status_line(agent: HookFormat) -> HookPlan:
    return _plan_settings(agent, own_program(), hooks=False, status_line=True)


def _plan_settings(agent: HookFormat, program: Sequence[str], *, hooks: bool, status_line: bool) -> HookPlan:
    folder = folder_of(agent)
    path = folder / agent.file_name
    before = read_text(path)
    entries = entries_in(agent, before, path)
    had_ours = bool(entries.hooks() or entries.status_line())
    plan = HookPlan(agent, [], [])

    if hooks:
        entries.add_hooks(program)
    if agent.status_line_key and (status_line or entries.status_line()) and not entries.add_status_line(program):
        plan.notices.append("The status line is taken, and stays as it is.")
    if entries.json.text != before:
        backup = _backup_of(path)
        kept = read_text(backup)
        # The backup is the file as it was without us, so an update keeps the one from the first install.
        if before not in (None, kept) and not (had_ours and (kept is not None or _is_only_ours(agent, before, path))):
            plan.changes.append(FileChange(backup, kept, before, folder, is_backup=True))
        plan.changes.append(_settings_change(path, before, entries.json.text, folder))
        if agent.approval:
            plan.notices.append(agent.approval)
    return plan


def plan_uninstall(agent: HookFormat) -> HookPlan:
    folder = folder_of(agent)
    path = folder / agent.file_name
    backup = _backup_of(path)
    before, kept = read_text(path), read_text(backup)
    entries = entries_in(agent, before, path)
    plan = HookPlan(agent, [], [])

    had_ours = bool(entries.hooks() or entries.status_line())
    entries.remove_ours()
    if had_ours:
        after: str | None = entries.json.text
        if kept is not None and _leads_to(agent, kept, entries.json.text, path):
            after = kept
        elif kept is None and entries.json.value == agent.blank and not path.is_symlink():
            after = None
        plan.changes.append(_settings_change(path, before, after, folder))
    if kept is not None and (had_ours or kept == before):
        plan.changes.append(FileChange(backup, kept, None, folder, is_backup=True))
    for name in skill.NAMES:
        if text := skill.installed_text(folder, name):
            plan.changes.append(FileChange(skill.path_of(folder, name), text, None, folder))
    return plan


def _plan_skills(plan: HookPlan, folder: Path, program: Sequence[str]) -> None:
    for name in skill.NAMES:
        path, before = skill.path_of(folder, name), skill.installed_text(folder, name)
        taken = (path.parent, *plan.agent.rivals(Path.home(), folder, name))
        if before is None and (theirs := next(filter(os.path.lexists, taken), None)):
            plan.notices.append(f"{theirs} is your own, so {plan.agent.skill_prefix}{name} stays as it is.")
        elif (after := skill.text_of(name, plan.agent, program)) != before:
            plan.changes.append(FileChange(path, before, after, folder))


def _settings_change(path: Path, before: str | None, after: str | None, folder: Path) -> FileChange:
    if not is_writable(path):
        raise UserError(f"{path} is read-only")
    return FileChange(path, before, after, folder)


def _backup_of(path: Path) -> Path:
    return path.with_name(path.name + BACKUP_SUFFIX)


def _is_only_ours(agent: HookFormat, text: str | None, path: Path) -> bool:
    entries = entries_in(agent, text, path)
    entries.remove_ours()
    return bool(entries.json.value == agent.blank)


def _leads_to(agent: HookFormat, backup: str, text: str, path: Path) -> bool:
    """Whether installing into the backup and uninstalling gives `text`, which shows that nobody else edited the file.

    The backup is then restored instead of `text`, since it still has any empty `"hooks": {}` of the user's.
    """
    try:
        for with_status_line in (False, True):
            entries = entries_in(agent, backup, path)
            if entries.hooks() or entries.status_line():
                return False
            entries.add_hooks(["ctxwatchd"])
            if with_status_line and agent.status_line_key:
                entries.add_status_line(["ctxwatchd"])
            entries.remove_ours()
            if entries.json.text == text:
                return True
    except UserError:
        pass
    return False
