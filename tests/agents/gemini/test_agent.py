import json
from hashlib import sha256

import pytest

from ctxwatchd.agents.registry import AGENTS
from tests.support.recordings import Reading, append, install

GEMINI = AGENTS["gemini"]
HEADER = {"sessionId": "S1", "projectHash": "ab12"}
SHOP = "/home/dev/shop"


@pytest.mark.parametrize("folder", ["shop", sha256(SHOP.encode()).hexdigest()])
def test_the_project_is_looked_up_by_slug_or_hash(folder, home):
    path = append(home / ".gemini/tmp" / folder / "chats/session-1.jsonl", HEADER)
    (home / ".gemini/projects.json").write_text(json.dumps({"projects": {"/other": "other", SHOP: "shop"}}))

    assert Reading(path).view.project == SHOP


def test_a_file_away_from_its_folder_takes_the_project_from_its_opening_context(home):
    text = f"<session_context>\n- **Workspace Directories:**\n  - {SHOP}\n- **Directory Structure:**"
    path = append(home / "copy.jsonl", HEADER, {"id": "u0", "type": "user", "content": text})

    assert Reading(path).view.project == SHOP


def test_the_stub_that_a_resume_leaves_has_no_turn_to_show():
    path = install("gemini/0.56.0-resume")
    [stub] = [other for other in path.parent.iterdir() if other != path]

    session = Reading(stub).session

    assert (session.id, session.turns, session.gauge.requests) == (Reading(path).view.id, 0, 0)


def test_a_subagents_file_is_found_and_is_no_session():
    path = install("gemini/0.72.0-subagent")

    [child] = GEMINI.subagent_transcripts(path, Reading(path).view.id)

    assert Reading(child).session.is_subagent
    assert GEMINI.subagent_transcripts(path, "../chats") == []


def test_the_sandboxs_folder_is_watched(home):
    path = install("gemini/0.72.0-fail", home / ".cache/.gemini")

    assert [found for root in GEMINI.roots(home, {}) for found, _ in GEMINI.scan(root)] == [str(path)]


@pytest.mark.parametrize(("share", "limit"), [(0.75, 786_432), ("high", 524_288), (-1, 524_288)])
def test_the_compression_threshold_moves_the_limit(share, limit, home):
    path = install("gemini/0.72.0-fail")
    (home / ".gemini/settings.json").write_text(json.dumps({"model": {"compressionThreshold": share}}))

    assert Reading(path).view.limit == limit


def test_a_session_from_before_the_log_is_followed_as_it_is_rewritten(home):
    path = home / ".gemini/tmp/shop/chats/session-1.json"
    path.parent.mkdir(parents=True)

    def write(*messages):
        path.write_text(json.dumps({**HEADER, "messages": messages}, indent=2))

    prompt = {"id": "u1", "type": "user", "content": "Go"}
    reply = {"id": "g1", "type": "gemini", "content": "On it", "model": "gemini-2.5-pro", "tokens": {"input": 9_000}}
    calls = [{"id": "c1", "name": "read_file", "args": {"absolute_path": "/a"}, "status": "success"}]
    write(prompt, reply)
    reading = Reading(path)
    assert [found for found, _ in GEMINI.scan(home / ".gemini/tmp")] == [str(path)]

    path.write_text('{\n  "sessionId": "S')
    assert reading.again().view.tokens == 9_000

    write(prompt, {**reply, "toolCalls": calls}, {**reply, "id": "g2", "tokens": {"input": 9_500}})
    assert (reading.again().view.tokens, reading.calls, reading.prompts) == (9_500, [("read", "/a")], ["Go"])
    assert reading.session == Reading(path).session

    write(prompt)
    assert reading.again().view.tool_calls == 0


def test_a_whole_file_shows_its_compressions_by_their_notices(home):
    """The messages are in the order in which 0.38.2 wrote them."""
    path = home / ".gemini/tmp/shop/chats/session-1.json"
    path.parent.mkdir(parents=True)

    def view_of(*steps):
        messages = [
            {"id": f"m{number}", "type": "info", "content": step}
            if isinstance(step, str)
            else {"id": f"m{number}", "type": "gemini", "model": "gemini-2.5-pro", "tokens": {"input": step}}
            for number, step in enumerate(steps)
        ]
        path.write_text(json.dumps({"sessionId": "S1", "projectHash": "ab12", "messages": messages}, indent=2))
        return Reading(path).view

    manual = view_of(400_000, "Update available", "")
    both = view_of(400_000, "", 30_000, 600_000, "Context compressed from 57% to 0%.", 23_000)

    assert (manual.compactions, manual.tokens_source, manual.level) == (1, "estimated", "healthy")
    assert (both.compactions, both.tokens, both.limit) == (2, 23_000, 524_288)
