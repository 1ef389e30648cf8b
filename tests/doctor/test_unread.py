import json
import sqlite3
import time
from contextlib import closing

import pytest

from ctxwatchd.doctor.unread import unread_stores
from ctxwatchd.reading.discovery import existing_roots, transcripts
from ctxwatchd.settings.model import Settings
from tests.support.daemon import backdate
from tests.support.recordings import NAMES, install

TALK = '{"by": "user", "text": "Fix the cart."}\n{"by": "assistant", "text": "Done."}\n'
NOW = int(time.time() * 1000)


def unread():
    return [(one.agent, one.kind) for one in unread_stores(existing_roots(Settings()), Settings(), time.time())]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def run(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


@pytest.mark.parametrize(
    ("agent", "name", "text", "kind"),
    [
        ("claude-code", ".claude/projects/-shop/1.ndjson", TALK, ".ndjson"),
        ("claude-code", ".claude/transcripts/1.jsonl", TALK, ".jsonl"),
        ("codex", ".codex/sessions/2026/12/26/rollout-1.jsonl.br", "\x01", ".jsonl.br"),
        ("gemini", ".gemini/tmp/shop/conversations/1.json", TALK, ".json"),
        ("qwen", ".qwen/projects/shop/threads/1.jsonl", TALK, ".jsonl"),
        ("pi", ".pi/agent/sessions/shop/1.msgpack", "\x01", ".msgpack"),
        ("copilot", ".copilot/session-state/1/log.jsonl", TALK, ".jsonl"),
        ("kimi", ".kimi-code/sessions/wd/session_1/wire.jsonl", TALK, ".jsonl"),
        ("antigravity", ".gemini/antigravity-cli/conversations/1.pb", "\x01", ".pb"),
        ("cursor", ".cursor/projects/shop/transcripts/1.jsonl", TALK, ".jsonl"),
    ],
)
def test_a_conversation_in_a_new_place_or_form_is_noticed_while_it_is_recent(agent, name, text, kind, home):
    path = write(home / name, text)
    assert unread() == [(agent, kind)]

    backdate(path, 2 * 86_400)

    assert unread() == []


@pytest.mark.parametrize("stamp", [NOW, NOW // 1000, "datetime('now')"], ids=["milliseconds", "seconds", "text"])
def test_a_database_counts_only_once_it_has_rows_newer_than_what_we_read(stamp, home):
    backdate(install("codex/0.177.3-fail"), 3_600)
    database = home / ".codex/state_9.sqlite"
    run(database, f"CREATE TABLE threads (updated_at); INSERT INTO threads VALUES ({NOW - 3_600_000})")
    run(database, f"CREATE TABLE logs (time); INSERT INTO logs VALUES ({NOW})")
    assert unread() == []

    run(database, f"INSERT INTO threads VALUES ({stamp})")

    assert unread() == [("codex", ".sqlite")]


def test_a_database_that_goes_on_in_new_tables_is_noticed_although_the_old_ones_read():
    path = install("opencode/1.19.5-fail")
    run(path, f"CREATE TABLE session_v3 (time_updated); INSERT INTO session_v3 VALUES ({NOW})")
    assert unread() == []

    run(path, f"CREATE TABLE message_v3 (time_updated); INSERT INTO message_v3 VALUES ({NOW})")

    assert unread() == [("opencode", ".db")]


def test_agents_that_were_only_opened_or_whose_subagents_work_on_raise_no_alarm(home):
    for name in NAMES:
        if "subagent" in name or name.startswith(("cursor", "antigravity")):
            install(name)
    read = {found.path for found in transcripts(existing_roots(Settings()))}
    for file in home.rglob("*"):
        backdate(file, 3_600 * (str(file) in read))
    write(home / ".claude/history.jsonl", '{"display": "/exit"}\n')
    write(home / ".claude/sessions/12.json", '{"pid": 12, "kind": "interactive"}')
    write(home / ".claude/plugins/x/example.jsonl", TALK)
    write(home / ".claude/projects/-shop/memory/MEMORY.md", TALK)
    write(home / ".claude/projects/-shop/sessions-index.json", '{"entries": []}')
    warm_up = {"type": "assistant", "isSidechain": True, "uuid": "u", "sessionId": "s", "message": {"content": "Hi"}}
    write(home / ".claude/projects/-shop/agent-a1.jsonl", json.dumps(warm_up))
    write(home / ".gemini/tmp/shop/logs.json", '[{"type": "user", "message": "/exit"}]')
    write(home / ".cursor/projects/shop/mcps/tool.json", '{"name": "search", "type": "object"}')
    run(home / ".copilot/session-state/1/session.db", "CREATE TABLE todos (created_at)")
    run(home / ".local/share/opencode/other.db", "CREATE TABLE notes (text)")

    assert unread() == []
