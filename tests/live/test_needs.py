"""The real clients at their own prompts, in tmux."""

import time

import pytest

from tests.live.api import Reply
from tests.live.clients import Claude, Codex, Copilot, write_json
from tests.live.scenes import TASK
from tests.live.terminal import past_onboarding
from tests.support.daemon import backdate, configure
from tests.support.programs import CTXWATCHD, ctxwatchd, wait_for

pytestmark = pytest.mark.live

OPTIONS = [{"label": "Up", "description": "Always"}, {"label": "Even", "description": "As banks do"}]
QUESTION = {"questions": [{"question": "Which rounding?", "header": "Round", "multiSelect": False, "options": OPTIONS}]}


@pytest.fixture
def claude(sandbox, project, home):
    client = past_onboarding(Claude(sandbox, project))
    write_json(home / ".claude/settings.json", {"permissions": {"defaultMode": "default"}})
    client.variables["CLAUDE_CODE_MAX_RETRIES"] = "0"
    client.at_a_terminal = [client.command[0], "--model", "claude-opus-4-6", TASK]
    return client


@pytest.fixture
def impatient(request):
    configure("[notifications]\nneeds_after_seconds = 2\n")
    return request.getfixturevalue("daemon")


def test_a_prompt_a_question_and_a_limit_are_each_told_once(claude, api, impatient, terminal, project):
    api.script(
        Reply(**claude.shell("rm -rf build")),
        Reply("", "AskUserQuestion", QUESTION),
        Reply(limited_until=time.time() + 7200),
    )
    screen = terminal(claude.variables)
    pane = screen.open(claude.at_a_terminal, project)

    for number, shown in enumerate(("Do you want to proceed?", "Which rounding?"), 1):
        screen.shows(pane, shown)
        wait_for(lambda number=number: len(impatient.told()) == number)
        screen.tmux("send-keys", "-t", pane, "Enter")
    wait_for(lambda: "limit" in impatient.told())

    wait_for(lambda: screen.tmux("display-message", "-p", "-t", pane, "#{window_bell_flag}").strip() == "1")
    assert impatient.told() == ["permission", "answer", "limit"]


def test_claude_code_draws_our_status_line_with_the_daemon_s_figure(claude, api, daemon, terminal, project):
    ctxwatchd("hooks", "install", "claude-code", "--statusline")
    screen = terminal(claude.variables)
    pane = screen.open(claude.at_a_terminal, project)
    daemon.sees(turns=1, state="waiting")

    screen.type(pane, "And one for refunds.")

    screen.shows(pane, "K of 167K (window 200K)")
    daemon.sees(turns=2, limit_source="transcript")


def test_nothing_is_told_when_the_user_answers_at_once(claude, api, daemon, terminal, project):
    api.script(Reply(**claude.shell("rm -rf build")), Reply("It is clean."))
    screen = terminal(claude.variables)
    pane = screen.open(claude.at_a_terminal, project)
    screen.shows(pane, "Do you want to proceed?")
    daemon.sees(needs="permission", needs_detail="rm -rf build", needs_inferred=False)

    screen.tmux("send-keys", "-t", pane, "Enter")

    daemon.sees(needs=None, state="waiting")
    assert daemon.told() == []


def test_a_terminal_that_is_closed_at_a_prompt_is_cut_off(claude, api, daemon, terminal, project):
    api.script(Reply(**claude.shell("rm -rf build")))
    screen = terminal(claude.variables)
    pane = screen.open(claude.at_a_terminal, project)
    daemon.sees(needs="permission")

    screen.tmux("kill-pane", "-t", pane)

    daemon.sees(state="ended", pid=None)
    assert "cut off" in ctxwatchd("status").stdout


@pytest.mark.parametrize("kind", [Claude, Codex, Copilot])
def test_go_lands_in_the_pane_that_asks(kind, claude, sandbox, api, daemon, terminal, project, home):
    client, call = claude if kind is Claude else kind(sandbox, project), kind.shell("rm -rf build && touch x")
    command = {Claude: claude.at_a_terminal, Codex: [*client.command, TASK], Copilot: [*client.command, "-i", TASK]}
    if kind is Codex:
        config = home / ".codex/config.toml"
        config.write_text(
            config.read_text().replace('"never"', '"on-request"').replace("danger-full-access", "read-only")
        )
        call["arguments"] |= {"sandbox_permissions": "require_escalated", "justification": "May I?"}
    write_json(home / ".copilot/config.json", {"trustedFolders": [str(project)]})
    api.script(Reply(**call))
    screen = terminal(client.variables)
    pane = screen.open(command[kind], project)
    screen.shows(pane, "1. Yes")
    for transcript in home.glob(".codex/sessions/**/*.jsonl"):  # there it is inferred from a minute of silence
        wait_for(lambda file=transcript: "require_escalated" in file.read_text())
        backdate(transcript, 61)
    daemon.sees(needs="permission", needs_inferred=kind is Codex)

    screen.open(["env", "-u", "TMUX", CTXWATCHD, "go"], home)

    assert wait_for(lambda: screen.tmux("list-clients", "-F", "#{pane_id}").strip()) == pane
