"""What several live tests act out."""

import re

from tests.live.api import Reply
from tests.support.programs import ctxwatchd, wait_for

TASK = "Move the invoice rounding into the ledger module"
RULE = "Never touch the files under vendor/."


def with_hooks(client):
    ctxwatchd("hooks", "install", client.name)
    client.approve_hooks()
    assert re.search(r"  installed ", ctxwatchd("hooks", "status", client.name).stdout)
    return client


def start_long_tool(claude, api, task=TASK):
    """A Claude Code session in the middle of a command, which lasts as long as the client."""
    session = claude.open()
    api.script(
        Reply("First the new module.", "Write", {"file_path": f"{claude.project}/ledger.py", "content": "x = 1\n"}),
        Reply("Now the migration.", **claude.shell(f"touch begun; tail --pid={session.process.pid} -f /dev/null")),
    )
    session.type(f"{task}. {RULE}")
    wait_for((claude.project / "begun").exists, "the command's start")
    # The client writes its transcript a little later.
    (transcript,) = wait_for(lambda: list(claude.sandbox.home.glob(f".claude/projects/*/{session.id}.jsonl")))
    wait_for(lambda: "Now the migration." in transcript.read_text(), "the call in the transcript")
    return session


def skill_command(folder, name):
    """The command that an installed skill tells the agent to run."""
    return re.search(r"```sh\n(.*?)\n```", (folder / "skills" / name / "SKILL.md").read_text(), re.DOTALL)[1]
