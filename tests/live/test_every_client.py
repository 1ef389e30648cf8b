import re

import pytest

from ctxwatchd.agents.hooks import format_of
from tests.live.api import Reply
from tests.live.clients import Claude, Codex, CodexServer, Copilot, Gemini, Kimi, OpenCode, Qwen
from tests.live.scenes import RULE, TASK, skill_command, start_long_tool, with_hooks
from tests.support.programs import CTXWATCHD, ctxwatchd

pytestmark = pytest.mark.live

OTHERS = [Codex, Gemini, Qwen, Copilot, Kimi]
ACCOUNT = "Halves round to even."
FAILING = "echo 'FAILED tests/test_cart.py::test_tax - assert 19 == 20'; exit 1\n"


@pytest.mark.parametrize("kind", [*OTHERS, OpenCode])
def test_a_resumed_session_is_read_rightly(kind, sandbox, project, api, daemon):
    client = kind(sandbox, project)
    (project / "check").write_text(FAILING)
    api.script(
        Reply("Looking.", tokens=30_000, **client.shell("echo fine")),
        Reply("It is fine.", tokens=31_000),
        Reply("Testing.", tokens=40_000, **client.shell("sh check")),
        Reply("The tax test fails.", tokens=42_000),
    )

    client.ask(TASK)
    client.ask("Now run the tests.", again=True)

    seen = daemon.sees(agent=client.name, turns=2, tool_calls=2, tokens=42_000, project=str(project))
    assert seen["state"] != "crashed"
    assert len(daemon.sessions()) == 1
    note = ctxwatchd("resume", seen["transcript"]).stdout
    for fact in (TASK, "Now run the tests.", "test_tax"):
        assert fact in note


@pytest.mark.parametrize("kind", OTHERS)
def test_a_crashed_claude_code_session_is_handed_over(kind, sandbox, project, api, daemon):
    successor = with_hooks(kind(sandbox, project))
    killed = start_long_tool(Claude(sandbox, project), api)
    daemon.sees(id=killed.id, state="working")
    killed.kill()
    api.requests.clear()

    successor.ask("Carry on.")

    for fact in (TASK, RULE, "ledger.py"):
        assert fact in api.requests[0]
    seen = daemon.sees(agent=successor.name, turns=1, tokens=20_000, continues=killed.id)
    assert RULE in ctxwatchd("resume", seen["transcript"]).stdout
    daemon.sees(id=killed.id, continued_by=seen["id"])


@pytest.mark.parametrize("kind", [Claude, Codex, Gemini, Qwen, Copilot])  # Kimi Code hears no hook in mid-turn
def test_a_stuck_agent_is_told_so_once(kind, sandbox, project, api, daemon):
    client = with_hooks(kind(sandbox, project))
    # The pause stands for a model's thinking, in which the daemon reads the last failure.
    (project / "check").write_text(f"sleep 1; {FAILING}")
    failures = [Reply(f"Attempt {'I' * n}.", **client.shell("sh check")) for n in range(1, 5)]
    api.script(*failures, Reply(**client.shell("sleep 2")), Reply("I give up."))

    client.ask("Make the tax test pass.")

    told = [request.count("repeat itself without progress") for request in api.requests]
    assert (told[:3], told[-1]) == ([0, 0, 0], 1)


@pytest.mark.parametrize("kind", [Claude, *OTHERS])
def test_the_skills_are_listed_and_ctx_reports_the_callers_session(kind, sandbox, project, api, daemon, home):
    client = with_hooks(kind(sandbox, project))
    (folder,) = (path.parents[1] for path in home.glob(".*/skills/ctx"))
    command = skill_command(folder, "ctx").replace("CLAUDE_SESSION_ID", "CLAUDE_CODE_SESSION_ID")
    api.script(
        Reply(tokens=57_000, **client.shell("sleep 1")),
        Reply(tokens=57_000, **client.shell(f"echo {command} > ran; {command} > told")),
    )

    client.ask("How full is the context?")

    for name in ("ctx", "handoff", "ctx-resume"):
        assert re.search(rf"(- |<name>(\\n)?){name}(:|(\\n)?</name>)", api.requests[0])
    assert "57" in (project / "told").read_text()
    if kind not in (Gemini, Kimi):  # these tell a command nothing about its session
        assert daemon.sees(agent=client.name)["id"] in (project / "ran").read_text()


def test_codex_is_reminded_after_a_compaction(sandbox, project, api, daemon):
    server = CodexServer(with_hooks(Codex(sandbox, project)))
    thread = server.call("thread/start", cwd=str(project))["thread"]["id"]
    server.turn("turn/start", threadId=thread, input=[{"type": "text", "text": f"{TASK}. {RULE}"}])

    server.turn("thread/compact/start", threadId=thread)
    server.turn("turn/start", threadId=thread, input=[{"type": "text", "text": "Go on."}])

    # Codex keeps the user's messages by itself, so the rule alone would prove nothing.
    assert RULE in api.requests[-1].partition("as kept by ctxwatchd")[2]
    daemon.sees(id=thread, compactions=1, turns=2)
    server.leave()


def test_codex_passes_on_a_long_note_whole(sandbox, project, api, home):
    """Its default limit counts bytes, of which Chinese has three to a character."""
    codex = Codex(sandbox, project)
    text = "".join(chr(0x4E00 + number) for number in range(9_000))
    ctxwatchd("hooks", "install", "codex")
    answer, hooks = home / "answer.json", home / ".codex/hooks.json"
    answer.write_text(
        format_of("codex", {}).answer(
            format_of("codex", {"hook_event_name": "SessionStart"}).read({"hook_event_name": "SessionStart"}), text
        )
    )
    hooks.write_text(hooks.read_text().replace(f"{CTXWATCHD} hook codex", f"cat {answer}", 1))
    codex.approve_hooks()

    codex.ask("Carry on.")

    assert text in api.requests[0]


@pytest.mark.parametrize("kind", [Claude, Codex])
def test_a_handoff_is_picked_up_by_ctx_resume_in_a_new_session(kind, sandbox, project, api, daemon, home):
    paused = with_hooks(Claude(sandbox, project)).open()
    save = skill_command(home / ".claude", "handoff").replace("${CLAUDE_SESSION_ID}", paused.id)
    api.script(Reply("Started."), Reply(**Claude.shell(save.replace("(your account)", ACCOUNT))), Reply("Saved."))
    paused.ask(TASK)
    paused.ask("/handoff")
    paused.leave()
    successor = with_hooks(kind(sandbox, project))
    # By the second command the daemon knows the caller's own session, which is newer and also unfinished.
    api.script(*(Reply(**kind.shell(line)) for line in ("sleep 2", skill_command(home / ".claude", "ctx-resume"))))

    successor.ask("Carry on.")

    assert ACCOUNT not in api.requests[-2]
    assert ACCOUNT in api.requests[-1]
    assert TASK in api.requests[-1]
