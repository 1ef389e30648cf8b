"""Each session is found, once, under the right project."""

import json

import pytest

from ctxwatchd.notes.shelf import read_shelf
from tests.support import zstd
from tests.support.claude import Transcript
from tests.support.codex import count, event, prompt, reply, rollout
from tests.support.daemon import configure
from tests.support.programs import ctxwatchd, git, wait_for
from tests.support.recordings import append

NOTE = "memory/CRASH_CONTEXT.md"


@pytest.fixture
def billing(home):
    git(home, "init", "-q", "billing")
    return home / "billing"


def listed(daemon):
    return [session["id"] for session in daemon.status()["sessions"]]


@pytest.mark.parametrize("is_watched", [True, False])
def test_the_note_follows_a_move_with_its_account(daemon, project, billing, is_watched):
    daemon.start()
    session = Transcript(project).turn("Fix the cart.", tokens=140_000)
    wait_for(lambda: daemon.topics(session))
    ctxwatchd("save", session.id, "--note", "The cart is half done.")
    assert (project / NOTE).exists()

    if not is_watched:
        daemon.stop()
    session.moves_to(billing).turn("Add tax to the invoices.")
    if not is_watched:
        daemon.start()

    daemon.session(session, project=str(billing), note=str(billing / NOTE), turns=2)
    wait_for(lambda: not (project / NOTE).exists(), "the old note's removal")
    assert "The cart is half done." in ctxwatchd("resume", session.id).stdout
    daemon.settle()
    assert (daemon.topics(session), listed(daemon).count(session.id)) == (["danger"], 1)


def test_a_session_that_has_been_in_an_excluded_folder_stays_excluded(daemon, project, billing):
    configure(f'[watch]\nexclude = ["{project}"]')
    session = Transcript(project).turn("Something private.").moves_to(billing).turn(tokens=140_000)
    daemon.start().settle()

    assert (session.id in listed(daemon), (billing / NOTE).exists()) == (False, False)
    assert "private" not in ctxwatchd("resume", cwd=billing, status=1).stdout
    assert "private" not in ctxwatchd("search", "private", cwd=billing, status=1).stdout


def test_commands_find_a_long_session_where_it_is_now(project, billing):
    session = Transcript(project).turn("Fix the cart.").read("big.log", "x\n" * 600_000)
    session.moves_to(billing).turn("Add tax to the invoices.")

    assert json.loads(ctxwatchd("check", "--json", cwd=billing).stdout)["id"] == session.id
    assert "Add tax" in ctxwatchd("search", "invoices", cwd=billing).stdout
    assert "no session found" in ctxwatchd("check", cwd=project, status=1).stderr


def test_a_session_sent_to_the_background_shows_once_and_warns_once(daemon, project):
    daemon.start()
    old = Transcript(project).prompt("Fix the cart.").say("Looking.", tokens=140_000)
    wait_for(lambda: daemon.topics(old))

    new = Transcript(project)
    old.raw({"type": "continued-in", "continuedInSessionId": new.id})
    daemon.session(old, state="ended", continued_by=new.id)
    new.path.write_text(old.path.read_text().replace(old.id, new.id).rpartition('{"type":"continued-in"')[0])
    daemon.session(new.say("Still looking.", tokens=141_000), continues=old.id, tokens=141_000)
    daemon.settle()

    assert (daemon.topics(old), daemon.topics(new)) == (["danger"], [])
    assert ctxwatchd("status").stdout.count("Fix the cart") == 1
    new.say("Nearly.", tokens=155_000)
    wait_for(lambda: daemon.topics(new) == ["last_call"])
    daemon.session(old.began(-10).turn("Back here."), state="waiting", continued_by=None)


def test_an_imported_session_is_none_until_it_is_worked_on(daemon, project):
    daemon.start()
    turns = [
        record
        for number in range(12)
        for record in (
            event("task_started", turn_id=f"external-import-turn-{number}"),
            *(prompt("Fix the cart."), reply("Done."), count(240_000, estimate=True), event("task_complete")),
        )
    ]
    path = rollout(*turns, cwd=str(project), originator="Codex Desktop")
    daemon.settle()
    assert ("T1" in listed(daemon), len(daemon.events()), (project / NOTE).exists()) == (False, 1, False)

    append(path, event("task_started", turn_id="t1"), prompt("Go on."), count(30_000))
    daemon.session("T1", turns=13, state="working")


@pytest.mark.parametrize("entrypoint", ["sdk-ts", "sdk-py"])
def test_a_plugin_s_errand_is_not_told_and_leaves_nothing_in_its_folder(daemon, home, project, entrypoint):
    (plugin := home / "plugin").mkdir()
    daemon.start()
    errand = Transcript(plugin).prompt("Sum it up.").reply(tokens=160_000, entrypoint=entrypoint)
    worker = Transcript(project).prompt("Fix it.").edit("cart.py").reply(tokens=160_000, entrypoint=entrypoint)

    daemon.session(errand, headless=True, helper=True)
    daemon.session(worker, headless=True, helper=False, note=str(project / NOTE))
    daemon.settle()
    assert (daemon.topics(errand), daemon.topics(worker), list(plugin.iterdir())) == ([], ["last_call"], [])


def test_an_assumed_window_is_called_so_and_is_never_urgent(daemon, project):
    daemon.start()
    session = Transcript(project, model="acme-1").turn(tokens=195_000)
    daemon.session(session, limit_assumed=True)
    daemon.settle()

    (told,) = daemon.events(session)
    assert (told["event"], told["urgency"], "of an assumed window" in told["title"]) == ("danger", "normal", True)
    assert "window of 200K is assumed" in ctxwatchd("status").stdout
    assert "assumed window" in ctxwatchd("statusline", input=json.dumps({"session_id": session.id})).stdout

    configure('[gauge.models]\n"acme-*" = { window = 240000 }')
    wait_for(lambda: daemon.topics(session) == ["danger", "last_call"])


def test_a_gateway_s_refusal_is_a_crash_and_sets_the_next_session_s_window(daemon, project):
    daemon.start()
    refused = Transcript(project, model="glm-5.3").prompt("Fix it.").edit("cart.py")
    refused.api_error("API Error: 400 This model's maximum context length is 131072 tokens.")
    wait_for(lambda: daemon.topics(refused) == ["crash"])

    daemon.session(Transcript(project, model="glm-5.3").turn(), window=131_072, limit_source="learned")


def test_sessions_are_found_in_folders_that_appear_later(daemon, home):
    configure('[watch.folders]\nclaude-code = ["~/work/claude"]')
    daemon.start()
    desktop = ".config/Claude/local-agent-mode-sessions/a/b/local_1/.claude"
    for number, folder in enumerate((".claude-work", "work/claude", desktop)):
        session = Transcript(session=f"s{number}", path=home / folder / f"projects/-shop/s{number}.jsonl")
        daemon.session(session.turn(), turns=1)
        daemon.session(session.turn(), turns=2)

    assert "work" not in ctxwatchd("doctor").stdout.partition("Claude Code")[2].partition("formats")[0]


def test_a_rollout_that_is_compressed_stays_one_session(daemon):
    daemon.start()
    path = rollout(prompt("Go."), count(30_000), event("task_complete"))
    daemon.session("T1", state="waiting")

    daemon.session("T1", transcript=str(zstd.packed(path)), state="ended", tokens=30_000)
    assert listed(daemon) == ["T1"]


def test_the_mapping_that_doctor_suggests_brings_a_container_s_session_home(daemon, project):
    (project / "cart.py").write_text("changed")
    daemon.start()
    session = Transcript("/workspaces/shop").prompt("Fix the cart.").edit("/workspaces/shop/cart.py")
    daemon.session(session.reply(tokens=90_000), project="/workspaces/shop")
    wait_for(lambda: read_shelf("/workspaces/shop").entries)

    findings = json.loads(ctxwatchd("doctor", "--json", "--names").stdout)["findings"]
    (remedy,) = (finding["remedy"] for finding in findings if "[watch.paths]" in finding["remedy"])
    assert "shop" not in ctxwatchd("doctor").stdout
    configure(f"[watch.paths]\n{remedy.rpartition(': ')[2]}")

    daemon.session(session, project=str(project), note=str(project / NOTE))
    assert "ctx 54%" in ctxwatchd("statusline", "--tmux", project).stdout
    assert "not known to be this session's" not in ctxwatchd("resume", cwd=project).stdout
    assert "Fix the cart." in ctxwatchd("resume", session.id).stdout
    assert "[watch.paths]" not in ctxwatchd("doctor").stdout
