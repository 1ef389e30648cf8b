"""`ctxwatchd demo`."""

import click


@click.command("demo", epilog="\b\nExample:\n  ctxwatchd demo")
@click.option("--fast", is_flag=True, help="Leave out the pauses for reading.")
def command(fast: bool) -> None:
    """Watch an invented session fill, get stuck, crash and recover.

    It takes about 20 seconds. The session goes through the real daemon, in a temporary folder that is removed
    afterwards. Your own daemon, settings, agents and desktop are left alone.
    """
    from ctxwatchd.demo.sandbox import sandbox
    from ctxwatchd.demo.stage import Stage
    from ctxwatchd.demo.story import Story

    stage = Stage(pace=0 if fast else 1)
    stage.tell("The agent is invented. The daemon is real, and runs in a temporary folder.", 0)
    with sandbox() as box:
        Story(box, stage).play()
    stage.tell("\nThe temporary folder is gone. For your own agents: ctxwatchd setup", 0)
