"""`ctxwatchd doctor`."""

import platform

import click
import msgspec

from ctxwatchd import __version__
from ctxwatchd.cli.health_output import show


@click.command("doctor", epilog="\b\nExample:\n  ctxwatchd doctor --notify")
@click.option("--notify", is_flag=True, help="Send a test notification.")
@click.option("--names", is_flag=True, help="Name projects and folders; not for a bug report.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(notify: bool, names: bool, as_json: bool) -> int:
    """Say what is wrong, and how to mend it.

    The output is fit for a bug report: it has no transcript text, no settings' values, and no name of a user, host,
    project or branch. The exit status is 1 only if something is broken.
    """
    from ctxwatchd.doctor.facts import gather
    from ctxwatchd.doctor.finding import Examination
    from ctxwatchd.doctor.judge import judge
    from ctxwatchd.doctor.masks import masks_for_this_machine
    from ctxwatchd.doctor.screen import render_examination

    masks = masks_for_this_machine(reveal=names)
    findings = judge(gather(notify=notify), masks)
    examination = Examination(
        ctxwatchd=__version__,
        python=platform.python_version(),
        # A kernel's release can end in its builder's name.
        system=f"{platform.system()} {platform.release().partition('-')[0]} {platform.machine()}",
        broken=any(finding.level == "broken" for finding in findings),
        findings=findings,
    )
    if as_json:
        click.echo(msgspec.json.encode(examination))
    else:
        show(lambda _: render_examination(examination, hid_projects=masks.hid_a_project))
    return int(examination.broken)
