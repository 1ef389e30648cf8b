"""`ctxwatchd service`."""

from collections.abc import Sequence

import click

from ctxwatchd.errors import UserError
from ctxwatchd.install.service import MANAGERS, this_manager
from ctxwatchd.install.service.manager import Manager
from ctxwatchd.install.service.plan import Operation, WriteFile, apply_plan


@click.command("service", epilog="\b\nExamples:\n  ctxwatchd service install --print\n  ctxwatchd service install")
@click.argument("action", type=click.Choice(["install", "uninstall", "status"]))
@click.option(
    "--print", "only_print", is_flag=True, help="Change nothing: the file goes to stdout, the steps to stderr."
)
@click.option("--manager", "name", type=click.Choice(list(MANAGERS)), help="Instead of this system's own.")
def command(action: str, only_print: bool, name: str | None) -> int:
    """Run the daemon from login on, under systemd or launchd.

    The service is given this shell's folder variables, such as XDG_STATE_HOME. Install again after changing one, or
    after an upgrade. `status` exits with 1 unless the service is running.
    """
    manager = MANAGERS[name]() if name else this_manager()
    if action == "status":
        return _show_status(manager)
    operations = manager.install_plan() if action == "install" else manager.uninstall_plan()
    if not operations:
        click.echo(f"No service is installed at {manager.path}.", err=True)
    elif only_print:
        _show_plan(operations)
    elif action == "install":
        manager.check_no_rival()
        apply_plan(operations)
        click.echo(f"Installed and started {manager.path}.\nIts log: {manager.log_command}", err=True)
    else:
        apply_plan(operations)
        if manager.activity()[0]:
            raise UserError(f"removed {manager.path}, but {manager.name} has not stopped the daemon; logging out will")
        click.echo(f"Removed {manager.path}. Notes and settings are kept.", err=True)
    return 0


def _show_plan(operations: Sequence[Operation]) -> None:
    for operation in operations:
        click.echo(f"Would {operation}", err=True)
        if isinstance(operation, WriteFile):
            click.echo(operation.content, nl=False)


def _show_status(manager: Manager) -> int:
    status = manager.status()
    if not (status.installed or status.running):
        click.echo("Not installed. To install: ctxwatchd service install")
        return 1
    click.echo(f"{'Running' if status.running else 'Not running'}. {manager.name} says: {status.detail}")
    if status.installed:
        click.echo(f"File: {manager.path}")
    click.echo(f"Log:  {manager.log_command}")
    if status.installed and not status.current:
        click.echo("The file differs from what this shell would install. To renew it: ctxwatchd service install")
    return 0 if status.running else 1
