"""Gathers what `doctor` judges. It changes nothing, and sends nothing unless it is asked for a test notification."""

import os
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ctxwatchd.doctor import storage
from ctxwatchd.doctor.containers import Unmapped, unmapped
from ctxwatchd.doctor.samples import AgentFacts, agent_facts
from ctxwatchd.doctor.stored import stored_problems
from ctxwatchd.doctor.unread import Unread, unread_stores
from ctxwatchd.errors import UserError, reason_of
from ctxwatchd.install.hooks.plan import found_agents
from ctxwatchd.install.hooks.status import HookStatus, status_of
from ctxwatchd.install.service import this_manager
from ctxwatchd.install.service.manager import ServiceStatus
from ctxwatchd.install.setup.shell import file_with_own_line, files_with_block, login_shell
from ctxwatchd.notes.index import Shelf, shown
from ctxwatchd.notes.shelf import all_shelves, note_path
from ctxwatchd.notify.mutes import EVERYTHING, active_mutes
from ctxwatchd.notify.notification import Notification
from ctxwatchd.notify.notifier import Channel, Notifier, probe_push
from ctxwatchd.project.copies import copies_in
from ctxwatchd.project.folders import RefusedError, unfit_reason
from ctxwatchd.project.hazards import DOUBTS, RULES, Hazard, Placement, hazards_of, place_note
from ctxwatchd.project.tree import Tree
from ctxwatchd.quick.init import SHELLS
from ctxwatchd.reading.discovery import existing_roots
from ctxwatchd.session.activity import LIVE_STATES
from ctxwatchd.settings.exclusion import is_excluded
from ctxwatchd.settings.load import doubtful_patterns, load_settings, setting_variables
from ctxwatchd.settings.model import DEFAULTS, Settings
from ctxwatchd.settings.patterns import fault_of
from ctxwatchd.settings.sections import Notifications
from ctxwatchd.status.file import Problem, daemon_is_running, daemon_predates_install, read_status
from ctxwatchd.storage.layout import PROMPT
from ctxwatchd.storage.paths import config_file, state_folder, vocabulary_file
from ctxwatchd.storage.projects import is_home_or_above
from ctxwatchd.tokens.download import state_of


class DaemonFacts(NamedTuple):
    running: bool
    answers: bool = False  # its status file can be read
    outdated: bool = False
    silent_seconds: float = 0.0  # since its last heartbeat; 0 while no session is live, when there is none
    session_ids: frozenset[str] = frozenset()
    problems: Sequence[Problem] = ()


class ServiceFacts(NamedTuple):
    manager: str
    log_command: str
    status: ServiceStatus


class SettingsFacts(NamedTuple):
    values: Settings  # the defaults, if there is an error
    path: str
    exists: bool
    error: str
    variables: Sequence[str]  # names only
    dead_patterns: int = 0  # of folders, that can never match


class StateFacts(NamedTuple):
    path: str
    writable: bool
    free_bytes: int | None
    network: str
    stored: Sequence[Problem] = ()


class NotifierFacts(NamedTuple):
    failures: Mapping[Channel, str]  # each channel that is on -> why it fails, or ""
    sent: bool
    muted_seconds: float


class ProjectFacts(NamedTuple):
    path: str
    refusal: str  # why the note cannot go there
    is_home: bool
    placement: Placement = Placement("")
    stored_note: str = ""  # its path in the state directory
    hazards: Sequence[tuple[str, Hazard]] = ()  # that our files there meet all the same, each with the file's path


class Facts(NamedTuple):
    now: float
    daemon: DaemonFacts
    service: ServiceFacts
    settings: SettingsFacts
    state: StateFacts
    agents: Sequence[AgentFacts]
    watches_needed: int
    watch_limit: int | None
    notifier: NotifierFacts
    hooks: Sequence[HookStatus]
    has_prompt_line: bool
    tokenizer: str
    projects: Sequence[ProjectFacts]
    unmapped: Sequence[Unmapped] = ()
    unread: Sequence[Unread] = ()


def gather(*, notify: bool) -> Facts:
    now, settings, folder = time.time(), _settings(), state_folder()
    roots = existing_roots(settings.values)
    agents = list(agent_facts(roots, settings.values, now))
    network = storage.network_system(folder, storage.mounts())
    shell, stored = login_shell(), list(stored_problems(thorough=True))
    return Facts(
        now=now,
        daemon=_daemon(now),
        service=_service(),
        settings=settings,
        state=StateFacts(str(folder), storage.can_write(folder), storage.free_bytes(folder), network, stored),
        agents=agents,
        watches_needed=storage.watches_needed(roots),
        watch_limit=storage.watch_limit(),
        notifier=_notifier(settings.values.notifications, notify, now),
        hooks=[status_of(agent) for agent in found_agents()],
        has_prompt_line=bool(files_with_block() or (shell in SHELLS and file_with_own_line(shell))),
        tokenizer=_tokenizer(),
        projects=list(_projects((sample.project for agent in agents for sample in agent.samples), settings.values)),
        unread=list(unread_stores(roots, settings.values, now)),
        unmapped=list(unmapped({s.project for agent in agents for s in agent.samples if s.project}, settings.values)),
    )


def _settings() -> SettingsFacts:
    path = config_file()
    variables = sorted(setting_variables().values())
    try:
        values = load_settings()
        dead = sum(bool(fault_of(pattern)) for _, pattern, _ in doubtful_patterns(values))
        return SettingsFacts(values, str(path), os.path.exists(path), "", variables, dead)
    except UserError as error:
        return SettingsFacts(DEFAULTS, str(path), os.path.exists(path), str(error), variables)


def _daemon(now: float) -> DaemonFacts:
    if (status := read_status()) is None:
        return DaemonFacts(daemon_is_running())
    silent = 0.0
    if any(view.state in LIVE_STATES for view in status.sessions):
        with suppress(OSError):
            silent = now - (state_folder() / PROMPT).stat().st_mtime
    followed = frozenset(view.id for view in status.sessions)
    return DaemonFacts(True, True, daemon_predates_install(), silent, followed, status.problems)


def _service() -> ServiceFacts:
    manager = this_manager()
    try:
        status = manager.status()
    except (UserError, OSError):
        status = ServiceStatus(manager.is_installed(), False, *manager.activity())
    return ServiceFacts(manager.name, manager.log_command, status)


def _notifier(rules: Notifications, send: bool, now: float) -> NotifierFacts:
    failures: dict[Channel, str] = {}
    if send:
        title, body = "ctxwatchd: a test", "This came from `ctxwatchd doctor --notify`."
        event = {"version": 1, "event": "test", "title": title, "body": body, "urgency": "normal", "session": None}
        failures = Notifier().send(Notification("test", title, body, "normal", event), rules)
    else:
        if rules.desktop:
            failures["desktop"] = Notifier().probe()
        if rules.push:
            failures["push"] = probe_push(rules.push)
        if rules.command:
            found = shutil.which(os.path.expanduser(rules.command[0]))
            failures["command"] = "" if found else "cannot run it: no such program"
    return NotifierFacts(failures, send, active_mutes(now).get(EVERYTHING, now) - now)


def _tokenizer() -> str:
    try:
        return state_of(vocabulary_file())
    except OSError:
        return "damaged"


def _projects(of_sessions: Iterable[str | None], settings: Settings) -> Iterator[ProjectFacts]:
    """Those with a recent session or a note. A worktree that has been removed is no fault."""
    shelves = {}
    with suppress(OSError):
        shelves = {shelf.project: shelf for shelf in all_shelves() if shelf.entries}
    for project in sorted(filter(None, {*of_sessions, *shelves})):
        own = settings.for_project(project)
        if os.path.isdir(project) and not is_excluded(settings.watch.exclude, project):
            try:
                facts = _project(project, own, shelves.get(project) or Shelf())
            except (OSError, RefusedError) as error:
                facts = ProjectFacts(project, reason_of(error), is_home_or_above(project))
            if own.files.note or facts.hazards:
                yield facts


def _project(project: str, settings: Settings, shelf: Shelf) -> ProjectFacts:
    if refusal := unfit_reason(project):
        return ProjectFacts(project, refusal, is_home_or_above(project))
    tree, refusal = Tree(), shelf.problem
    note = place_note(project, settings.files, tree)
    if note.path and not (refusal or storage.can_write(Path(project, note.path).parent)):
        refusal = "the note's folder cannot be made or written to"
    met = [(note.path, hazard) for hazard in hazards_of(project, note.path, tree, RULES + DOUBTS)] if note.path else []
    met += [(path, hazard) for path in copies_in(project) for hazard in hazards_of(project, path, tree, DOUBTS)]
    stored = str(note_path(project, key)) if (key := shown(shelf)) else ""
    return ProjectFacts(project, refusal, False, note, stored, list({one[1]: one for one in met}.values()))
