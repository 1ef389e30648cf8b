"""The offers of `setup`, other than the shell's."""

import shlex
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from pathlib import Path

from ctxwatchd.agents.hooks import HookFormat
from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.errors import UserError
from ctxwatchd.install import skills as skill
from ctxwatchd.install.hooks.entries import Entries
from ctxwatchd.install.hooks.plan import folder_of, own_program, plan_install, plan_status_line
from ctxwatchd.install.hooks.toml_entries import entries_in
from ctxwatchd.install.service.manager import Manager
from ctxwatchd.install.service.plan import RunProgram, apply_plan
from ctxwatchd.install.setup.offer import Offer, describe_changes, describe_operations
from ctxwatchd.reading.discovery import existing_roots
from ctxwatchd.settings.load import load_settings
from ctxwatchd.status.file import daemon_predates_install
from ctxwatchd.storage.paths import vocabulary_file, with_tilde
from ctxwatchd.tokens import vocabulary


def offer_service(manager: Manager) -> Offer:
    load_settings()  # raises for invalid settings, with which the daemon would refuse to start
    status = manager.status()
    if status.running and status.current and not daemon_predates_install():
        return Offer(f"Already running under {manager.name}.")
    steps = manager.install_plan()
    # The commands before the first write only check that there is a manager, so they run before the user is asked.
    probes = list(takewhile(lambda step: isinstance(step, RunProgram), steps))
    apply_plan(probes)
    manager.check_no_rival()
    steps = steps[len(probes) :]
    return Offer(
        "Renews the service, and restarts the daemon."
        if status.installed
        else "Runs the daemon now and at each login.",
        partial(apply_plan, steps),
        "Renew it?" if status.installed else "Install it?",
        describe_operations(steps),
        describe_operations(steps, in_full=True),
        [f"Its log: {with_tilde(manager.log_command)}"],
    )


def offer_hooks(agent: HookFormat, *, status_line: bool) -> Offer:
    plan = plan_install(agent, status_line=status_line)
    if not plan.changes:
        return Offer(" ".join(["Already installed.", *plan.notices]))
    changes = []
    for change in plan.changes:
        changes += describe_changes([change], in_full=False)
        if change.path == folder_of(agent) / agent.file_name:
            changes += _entries_in_brief(agent, entries_in(agent, change.after, change.path))
    skills = ", ".join(agent.skill_prefix + name for name in skill.NAMES)
    return Offer(
        f"Optional. A new session is handed the note after a crash, a stuck one is told so, and you get {skills}.",
        plan.apply,
        "Install them?",
        changes,
        describe_changes(plan.changes),
        plan.notices,
    )


def offer_status_line(agent: HookFormat) -> Offer:
    plan = plan_status_line(agent)
    if not plan.changes:
        return Offer(" ".join(plan.notices) or "Already installed.")
    summary = "Optional. Shows the gauge under the agent's prompt, and tells ctxwatchd how much of your quota is left."
    return Offer(summary, plan.apply, "Add it?", describe_changes(plan.changes))


def _entries_in_brief(agent: HookFormat, entries: Entries) -> list[str]:
    """A summary of the entries, which as JSON would fill two screens."""
    command = with_tilde(shlex.join([*own_program(), "hook", agent.name]))
    lines = [f"+ hooks on {', '.join(agent.events)}", f"+ that run {command}"]
    return [*lines, "+ the gauge in the status line"] if entries.status_line() else lines


def offer_tokenizer(source: str | None, fetch: Callable[[str, Path], None]) -> Offer:
    """`source` is a mirror's address or a file. `fetch` downloads an address to a path."""
    from ctxwatchd.tokens import download  # urllib would slow down `--help` and completion

    path = vocabulary_file()
    if download.state_of(path) == "ready":
        return Offer("Already there.")
    silent = sorted({agent.title for agent, _ in existing_roots(load_settings()) if not agent.reports_usage})
    if silent:
        summary = f"Gives a closer estimate where sessions record no token counts: {', '.join(silent)}."
    else:
        titles = " and ".join(agent.title for agent in AGENTS.values() if not agent.reports_usage)
        summary = f"Not needed so far. It serves only sessions without token counts: {titles}."
        if not source:
            return Offer(f"{summary} Later: `ctxwatchd tokenizer fetch`.")
    if source and "://" not in source:
        taking, apply = f"copy {with_tilde(source)}", partial(download.copy_vocabulary, Path(source), path)
    else:
        url = source or vocabulary.URL
        server = url.partition("://")[2].partition("/")[0].rpartition("@")[2]
        taking, apply = f"download 1.7 MB from {server}", partial(_download, fetch, url, path)
    changes = [taking, f"write {with_tilde(path)}"]
    return Offer(summary, apply, "Fetch it?", changes)


def _download(fetch: Callable[[str, Path], None], url: str, path: Path) -> None:
    try:
        fetch(url, path)
    except UserError as error:  # its remedy names options of `tokenizer fetch`, which `setup` lacks
        raise UserError(f"{error} The command for that is `ctxwatchd tokenizer fetch`") from error
