"""One task through several real clients."""

import shlex
import time

import pytest

from tests.live.api import Reply
from tests.live.clients import Claude, Codex, Copilot, Gemini, Qwen
from tests.live.scenes import RULE, TASK, skill_command, start_long_tool, with_hooks
from tests.live.terminal import past_onboarding
from tests.support.programs import CTXWATCHD, wait_for

pytestmark = pytest.mark.live

HOLD = "Do not commit until I have reviewed."


def test_a_task_and_a_ban_pass_through_a_limit_a_hook_and_a_skill(sandbox, project, api, daemon, home):
    claude, codex = with_hooks(Claude(sandbox, project)), with_hooks(Codex(sandbox, project))
    claude.variables["CLAUDE_CODE_MAX_RETRIES"] = "0"
    first = claude.open()
    api.script(
        Reply("First the module.", **claude.shell("echo x > ledger.py")), Reply(limited_until=time.time() + 7200)
    )
    first.ask(f"{TASK}. {HOLD}")
    daemon.sees(id=first.id, needs="limit", state="waiting")

    api.script(Reply(**codex.shell("echo y >> ledger.py")), Reply("The module is begun."))
    codex.ask("go on")
    second = daemon.sees(agent="codex", continues=first.id)

    third = claude.open()
    api.script(Reply(**claude.shell(skill_command(home / ".claude", "ctx-resume"))), Reply("Carrying on."))
    third.ask("/ctx-resume")

    assert TASK in api.requests[-1]
    assert HOLD in api.requests[-1]
    assert daemon.sees(id=third.id, continues=second["id"])["task"].startswith(TASK)
    daemon.sees(id=first.id, continued_by=second["id"], needs=None)


def test_claude_codes_summariser_is_given_the_ban(sandbox, project, api):
    session = with_hooks(Claude(sandbox, project)).open()
    for prompt in (f"{TASK}. {HOLD}", "Now add a test for it.", "And one for refunds."):
        session.ask(prompt)

    session.ask("/compact")

    # The dialogue holds the ban too, so only what follows our words counts.
    assert HOLD in api.summary_requests[-1].partition("From ctxwatchd")[2]


def test_qwens_summariser_is_given_the_ban(sandbox, project, api):
    qwen = with_hooks(Qwen(sandbox, project))
    qwen.ask(f"{TASK}. {HOLD}")

    qwen.ask("/compress", again=True)

    assert HOLD in api.summary_requests[-1].partition("From ctxwatchd")[2][:600]


def test_gemini_is_reminded_after_a_compression(sandbox, project, api, daemon, terminal, home):
    gemini = with_hooks(Gemini(sandbox, project))
    screen = terminal(gemini.variables)
    pane = screen.open([*gemini.command, "-m", "gemini-2.5-pro", "--yolo"], project)
    screen.shows(pane, "Type your message")
    for turn, prompt in enumerate((f"{TASK}. {HOLD}", "Now add a test for it.", "And one for refunds."), 1):
        api.script(Reply(" ".join(f"word{turn}x{number}" for number in range(300)) + f" Finished {turn}."))
        screen.type(pane, prompt)
        screen.shows(pane, f"Finished {turn}.")

    screen.type(pane, "/compress")
    wait_for(lambda: list(home.glob(".local/state/ctxwatchd/inbox/*")), "the reminder")
    screen.type(pane, "Go on from there.")

    wait_for(lambda: "Go on from there." in api.requests[-1])
    assert HOLD in api.requests[-1].partition("as kept by ctxwatchd")[2]


def test_of_two_sessions_in_one_folder_the_killed_ones_note_goes_to_its_replacement(sandbox, project, api, daemon):
    claude = with_hooks(Claude(sandbox, project))
    neighbour = claude.open()
    neighbour.ask("Explain the build scripts.")
    killed = start_long_tool(claude, api)
    daemon.sees(id=killed.id, state="working")
    killed.kill()
    daemon.sees(id=killed.id, state="crashed")

    neighbour.ask("/clear")
    neighbour.ask("go on")
    assert TASK not in api.requests[-1]

    replacement = claude.open()
    replacement.ask("go on")
    assert TASK in api.requests[-1]
    daemon.sees(id=killed.id, continued_by=replacement.id)


@pytest.mark.parametrize("kind", [Claude, Codex, Gemini, Qwen, Copilot])
def test_resume_with_starts_the_agent_with_the_note_and_out_of_ps(kind, sandbox, project, api, daemon, terminal, home):
    killed = start_long_tool(past_onboarding(Claude(sandbox, project)), api)
    killed.kill()
    client = with_hooks(kind(sandbox, project))
    name, program = client.name.removesuffix("-code"), client.command[: 1 if kind is Claude else None]
    (home / "bin").mkdir()
    (home / "bin" / name).write_text(f'#!/bin/sh\necho "$@" > ~/arguments\nexec {shlex.join(map(str, program))} "$@"')
    (home / "bin" / name).chmod(0o755)
    (home / ".copilot").mkdir(exist_ok=True)
    (home / ".copilot/config.json").write_text(f'{{"trustedFolders": ["{project}"]}}')
    api.requests.clear()
    api.script(Reply("I have the note."))
    screen = terminal(client.variables | {"GEMINI_MODEL": "gemini-2.5-pro"})

    pane = screen.open(["env", f"PATH={home}/bin:/usr/bin:/bin", CTXWATCHD, "resume", killed.id, "--with", name], home)

    screen.shows(pane, "I have the note.")
    assert RULE in api.requests[0]
    assert RULE not in (home / "arguments").read_text()
    daemon.sees(agent=client.name, continues=killed.id, project=str(project))
