"""`ctxwatchd hooks`."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import click

from ctxwatchd.agents.hooks import AGENTS_MD_LINE, SHORT_NAMES, WITHOUT_HOOKS, HookFormat, hook_formats
from ctxwatchd.errors import UserError
from ctxwatchd.install.hooks.changes import FileChange
from ctxwatchd.install.hooks.plan import HookPlan, found_agents, plan_install, plan_uninstall
from ctxwatchd.install.hooks.status import status_of
from ctxwatchd.storage.paths import with_tilde
from ctxwatchd.text.clean import printable

_NAMES = (*hook_formats(), *WITHOUT_HOOKS)

_agents = click.argument("names", metavar="[AGENT]...", nargs=-1, type=click.Choice([*_NAMES, *SHORT_NAMES]))
_dry_run = click.option("--dry-run", is_flag=True, help="Print the changes as a diff, and make none.")


@click.group(
    "hooks", epilog=f"AGENT is one of: {', '.join(_NAMES)}.\n\n\b\nExample:\n  ctxwatchd hooks install --dry-run"
)
def command() -> None:
    """Let agents fetch the recovery note by themselves. Optional."""


@command.command(epilog="\b\nExample:\n  ctxwatchd hooks install claude-code --statusline")
@_agents
@_dry_run
@click.option("--statusline", is_flag=True, help="Also show the gauge in Claude Code's status line, if that is free.")
@click.option("--no-skills", is_flag=True, help="Leave out /ctx, /handoff and /ctx-resume.")
def install(names: Sequence[str], dry_run: bool, statusline: bool, no_skills: bool) -> int:
    """Add hooks and skills; by default to every agent found."""
    agents, others = _chosen(names), _without_hooks(names)
    if not agents and not others:
        raise UserError(f"found no agent's folder in {Path.home()}; name one of: {', '.join(_NAMES)}")
    planner = partial(plan_install, status_line=statusline, skills=not no_skills)
    status = _carry_out(agents, planner, dry_run, done="installed", idle="already installed")
    if statusline and not any(agent.status_line_key for agent in agents):
        _say("--statusline did nothing: only Claude Code has a status line to fill.")
    if others:
        _say(f"{', '.join(others)}: no hooks to install. Add this line to your AGENTS.md:")
        click.echo(AGENTS_MD_LINE)
    return status


@command.command(epilog="\b\nExample:\n  ctxwatchd hooks uninstall codex")
@_agents
@_dry_run
def uninstall(names: Sequence[str], dry_run: bool) -> int:
    """Take out all that `install` added, and nothing else."""
    agents = _chosen(names)
    if not agents:
        _say("Nothing to remove.")
    return _carry_out(agents, plan_uninstall, dry_run, done="uninstalled", idle="nothing to remove")


@command.command(epilog="\b\nExample:\n  ctxwatchd hooks status")
@_agents
def status(names: Sequence[str]) -> None:
    """Show which agents have the hooks, and whether they will run."""
    agents, others = _chosen(names), _without_hooks(names)
    for found in map(status_of, agents):
        extras = [found.agent.skill_prefix + name for name in found.skills] + ["status line"] * found.status_line
        line = f"{found.agent.title:<12} {found.state:<14} {with_tilde(found.path)}  {', '.join(extras)}"
        click.echo(printable(line.rstrip() + (f"\n{'':<13}{found.problem}" if found.problem else "")))
    for title in others:
        click.echo(f"{title:<12} no hooks; use a line in AGENTS.md")
    if not agents and not others:
        _say(f"Found no agent's folder in {Path.home()}.")


def _chosen(names: Sequence[str]) -> list[HookFormat]:
    wanted = {SHORT_NAMES.get(name, name) for name in names}
    return [agent for agent in hook_formats().values() if agent.name in wanted] if names else found_agents()


def _without_hooks(names: Sequence[str]) -> list[str]:
    return [
        title
        for name, (title, folder) in WITHOUT_HOOKS.items()
        if (name in names if names else (Path.home() / folder).is_dir())
    ]


def _carry_out(
    agents: Sequence[HookFormat], planner: Callable[[HookFormat], HookPlan], dry_run: bool, *, done: str, idle: str
) -> int:
    """One agent's bad file does not hold up the others. Returns the exit status."""
    failed = False
    for agent in agents:
        try:
            plan = planner(agent)
            if not dry_run:
                plan.apply()
        except UserError as error:
            _say(f"ctxwatchd: {error}. Nothing was changed for {agent.title}.")
            failed = True
            continue
        _say(f"{agent.title}: {idle if not plan.changes else f'would be {done}' if dry_run else done}")
        if dry_run:
            click.echo(plan.diff(), nl=False)
        for line in (*(() if dry_run else map(_describe, plan.changes)), *plan.notices):
            _say(f"  {line}")
    return int(failed)


def _describe(change: FileChange) -> str:
    verb = "removed" if change.after is None else "created" if change.before is None else "changed"
    return f"{'backup ' if change.is_backup and change.after is not None else verb} {with_tilde(change.path)}"


def _say(message: str) -> None:
    click.echo(printable(message), err=True)
