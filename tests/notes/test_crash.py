"""From a crash to the next agent, with the real daemon and real processes."""

import json
import random
import shutil
import signal
import sqlite3

import pytest

from ctxwatchd.storage.paths import state_folder
from tests.support.claude import Transcript
from tests.support.daemon import AgentProcess, backdate, configure
from tests.support.handoffs import at_work, crash, earn_note, note_of, start_hook
from tests.support.programs import ctxwatchd, git, wait_for
from tests.support.secrets import chosen, filled, samples, word


def test_a_crash_leaves_a_note_an_export_and_one_notification(daemon, project):
    daemon.start()
    session = crash(daemon, at_work(project, "Move the orders table to Postgres."))

    assert all(fact in note_of(project) for fact in ("Move the orders table", "make migrate"))
    assert "Move the orders table" in ctxwatchd("show", "export", cwd=project).stdout
    assert ctxwatchd("show", "export", "--path", cwd=project).stdout.endswith("_CRASH.md\n")
    assert "crashed" in ctxwatchd("show", "journal", cwd=project).stdout
    daemon.stop(signal.SIGKILL)
    shutil.rmtree(project.parent / ".claude/sessions")
    daemon.start().session(session, state="crashed")
    daemon.settle()
    assert daemon.topics(session) == ["crash"]


def test_a_clean_exit_and_an_invisible_process_are_no_crash(daemon, project):
    left, hidden = at_work(project, "One."), at_work(project, "Two.")
    AgentProcess(hidden).kill()  # never seen alive, as with a pid from a container
    agent = AgentProcess(left)
    daemon.start().session(left, pid=agent.process.pid)
    agent.leave()
    daemon.session(left, state="ended")
    daemon.settle()

    assert daemon.session(hidden)["state"] == "working"
    assert daemon.topics(left) == daemon.topics(hidden) == []


def test_a_crashed_session_keeps_the_file_until_a_later_one_earns_a_note(daemon, project):
    daemon.start()
    parallel = Transcript(project).prompt("Translate the help pages.")
    daemon.session(parallel)
    crashed = crash(daemon, at_work(project, "Move the orders table to Postgres."))
    earn_note(parallel)
    wait_for(lambda: parallel.id[:8] in note_of(project).partition("## Other Sessions")[2])
    shown, _, listed = note_of(project).partition("## Other Sessions")
    assert "make migrate" in shown
    assert "Translate" not in shown

    earn_note(Transcript(project).prompt("Speed up the search."))
    wait_for(lambda: "Speed up the search" in note_of(project))
    shown, _, listed = note_of(project).partition("## Other Sessions")
    assert "make migrate" not in shown
    assert f"{crashed.id[:13]} (claude-code, crashed): Move the orders" in listed
    assert len(note_of(project)) <= 8_000
    assert "make migrate" in ctxwatchd("resume", cwd=project).stdout


def test_open_work_is_old_news_once_a_later_session_has_worked_and_stopped(daemon, project):
    daemon.start()
    backdate(crash(daemon, at_work(project, "Move the orders table to Postgres.")).path, 2 * 3600)
    later = earn_note(Transcript(project).prompt("Speed up the search."))
    agent = AgentProcess(later)
    wait_for(lambda: daemon.session(later, pid=agent.process.pid)["note"])
    agent.leave()
    daemon.session(later, state="ended")

    assert "Speed up the search." in ctxwatchd("resume", "--keep", cwd=project).stdout
    assert start_hook(project) == ""


def test_unfinished_work_that_ended_unseen_is_kept_but_not_in_the_project(daemon, project):
    session = earn_note(Transcript(project)).prompt("Move the orders table.").call("Bash", {"command": "make"})
    backdate(session.path, 2 * 3600)
    daemon.start()
    wait_for((state_folder() / f"health-reports/{session.id}.json").exists)
    session.path.unlink()

    assert not (project / "memory").exists()
    assert "Move the orders table." in ctxwatchd("resume", cwd=project).stdout


def test_a_removed_worktree_is_no_problem(daemon, project):
    daemon.start()
    shutil.rmtree(project)
    session = Transcript(project).turn(tokens=140_000)
    wait_for(lambda: daemon.topics(session))

    assert "project" not in [problem["topic"] for problem in daemon.status()["problems"]]


def test_worktrees_keep_their_notes_apart(daemon, project):
    git(project, "commit", "--allow-empty", "-m", "Start")
    git(project, "worktree", "add", worktree := project.parent / "tree")
    (worktree / "src").mkdir()
    daemon.start()
    earn_note(Transcript(project).prompt("Work on the trunk."))
    earn_note(Transcript(worktree / "src").prompt("Work on the branch."))

    assert "branch." not in wait_for(lambda: note_of(project))
    assert "trunk" not in wait_for(lambda: note_of(worktree))
    assert git(worktree, "status", "--porcelain") == ""
    assert "Work on the branch." in ctxwatchd("resume", cwd=worktree / "src").stdout


def test_resume_retires_the_note_and_the_state_directory_keeps_it(daemon, project):
    daemon.start()
    session = crash(daemon, at_work(project, "Move the orders table to Postgres."))
    assert "make migrate" in ctxwatchd("resume", "crash", "--keep", cwd=project).stdout
    assert "make migrate" in note_of(project)

    assert "make migrate" in ctxwatchd("resume", cwd=project).stdout
    daemon.settle()
    assert not (project / "memory").exists()
    assert "resumed" in ctxwatchd("show", "events", cwd=project).stdout

    session.path.unlink()
    shutil.rmtree(project)
    assert "make migrate" in ctxwatchd("resume", session.id[:8]).stdout


def test_a_note_is_kept_for_as_long_as_the_setting_says(daemon, project):
    session = at_work(project, "Move the orders table.")
    ctxwatchd("save", cwd=project)
    session.path.unlink()
    daemon.start(CTXWATCHD_NOTES__KEEP_DAYS="0.0000001")

    wait_for(lambda: not (project / "memory").exists())
    daemon.stop()
    daemon.start(CTXWATCHD_NOTES__KEEP_DAYS="0.0000001")  # the first start only found the transcript gone
    wait_for(lambda: not list(state_folder().glob("projects/*/sessions/*")))
    assert "no session" in ctxwatchd("resume", session.id, status=1).stderr


def test_deleting_the_file_acknowledges_it_until_there_is_new_work(daemon, project):
    daemon.start()
    session = earn_note(Transcript(project))
    wait_for(lambda: note_of(project))
    backdate(session.turn().path, 1)
    shutil.rmtree(project / "memory")
    daemon.stop()
    backdate(session.path, 2 * 3600)
    daemon.start().session(session, state="ended")
    daemon.stop()
    assert not (project / "memory").exists()

    daemon.start()
    earn_note(session)
    wait_for(lambda: note_of(project))


def test_resume_needs_no_daemon_and_prefers_the_unfinished_session_to_the_caller(project):
    backdate(at_work(project, "Move the orders table.").path, 300)
    finished = Transcript(project).turn("What does this function do?")
    Transcript(project).prompt("/ctx-resume").call("Bash", {"command": "ctxwatchd resume"})
    at_work(project.parent / "elsewhere", "Another project's work.")
    done = ctxwatchd("resume", cwd=project)

    assert "Move the orders table." in done.stdout
    assert finished.id[:8] in done.stderr
    assert "Another project" not in done.stdout + done.stderr
    assert not (project / "memory").exists()


def test_a_session_that_a_usage_limit_stopped_is_the_one_to_resume(project):
    limited = at_work(project, "Move the orders table.").result("ok")
    limited.record(
        "assistant", message={"model": "<synthetic>", "content": "You've hit your limit"}, isApiErrorMessage=True
    )
    backdate(limited.record("system", subtype="turn_duration").path, 60)
    agent = AgentProcess(limited)
    Transcript(project).turn("What time is it?")
    note = ctxwatchd("resume", "--keep", cwd=project).stdout
    agent.leave()

    assert "Move the orders table." in note
    assert not limited.turn().survey().view.unfinished


def test_resume_prints_the_note_even_if_the_state_directory_is_unusable(project):
    at_work(project, "Move the orders table.")
    state_folder().parent.mkdir(parents=True)
    state_folder().write_text("in the way")

    assert "Move the orders table." in ctxwatchd("resume", "--keep", cwd=project).stdout


def test_given_a_path_resume_and_check_write_nothing(project, home):
    session = at_work(project, "Move the orders table.")
    before = sorted(home.rglob("*"))

    assert "Move the orders table." in ctxwatchd("resume", session.path).stdout
    assert json.loads(ctxwatchd("check", session.path, "--json").stdout)["turns"] == 1
    assert sorted(home.rglob("*")) == before


def test_an_account_stays_in_later_notes(daemon, project):
    session = at_work(project, "Move the orders table.")
    assert (
        ctxwatchd("save", "--note", "The lock is taken twice.", cwd=project).stdout
        == f"{project}/memory/CRASH_CONTEXT.md\n"
    )
    ctxwatchd("save", "--full", cwd=project, input="The replica lags by design.")
    daemon.start()
    earn_note(session.result("ok")).prompt("Now do the invoices.")
    wait_for(lambda: "invoices" in note_of(project) or daemon.stop() == 0)

    assert all(account in note_of(project) for account in ("invoices", "The lock is taken twice.", "The replica lags"))
    assert json.loads(ctxwatchd("show", "checkpoint", cwd=project).stdout)["context"]["usagePercent"] > 0


def test_the_start_hook_passes_a_crash_on_once_and_only_in_its_worktree(daemon, project):
    daemon.start(CTXWATCHD_WATCH__POLL_SECONDS="1000")  # so the hook has to notice the death itself
    session = at_work(project, "Move the orders table.")
    agent = AgentProcess(session)
    daemon.process.send_signal(signal.SIGHUP)
    daemon.session(session, pid=agent.process.pid)
    assert start_hook(project) == ""
    agent.kill()

    assert start_hook(project.parent / "elsewhere") == ""
    assert "Move the orders table." in start_hook(project)
    assert start_hook(project, session_id="third") == ""


def test_without_the_daemon_the_start_hook_still_passes_on_an_overflow(project):
    session = Transcript(project).prompt("Move the orders table.").overflow()

    assert "Move the orders table." in start_hook(project, "clear", transcript_path=str(session.path.with_stem("new")))


def test_an_old_crash_gets_one_line(daemon, project):
    daemon.start(CTXWATCHD_NOTES__INJECT_MINUTES="0.000001")
    crash(daemon, at_work(project, "Move the orders table."))

    assert (
        start_hook(project)
        == "ctxwatchd: An earlier session here stopped unfinished; `ctxwatchd resume` prints its note."
    )


def test_after_a_compaction_the_hook_repeats_instructions_and_its_text_feeds_no_note(project):
    session = (
        Transcript(project).turn("Move the orders table. Never drop the audit columns.").todos(Copy_rows="pending")
    )
    session.compact("We talked about databases.")
    reminder = start_hook(project, "compact", session.id, transcript_path=str(session.path))
    assert all(fact in reminder for fact in ("Never drop the audit columns.", "Copy rows"))

    session.record("attachment", attachment={"type": "hook_additional_context", "content": "Always say MARMALADE."})
    assert "MARMALADE" not in ctxwatchd("resume", session.path).stdout


@pytest.mark.parametrize(
    "payload", ["", "not json", "[]", '{"hook_event_name": "SessionStart", "cwd": 7}', "[" * 99_999]
)
def test_the_hook_exits_0_and_says_nothing_whatever_it_is_given(payload):
    assert ctxwatchd("hook", "--bogus", input=payload).stdout == ""


def stored_bytes(project):
    """All that we wrote, and the database's values too, in case a page splits one."""
    files = [path for folder in (state_folder(), project) for path in folder.rglob("*") if path.is_file()]
    database = sqlite3.connect(state_folder() / "state.db")
    values = [state for (state,) in database.execute("SELECT state FROM transcripts")]
    database.close()
    return b"".join([*values, *(path.read_bytes() for path in files if path.exists())])


def test_secrets_reach_no_file_of_ours(daemon, project):
    secrets = [
        f"sk-ant-api03-{'Ab1' * 12}",
        f"ghp_{'Zx9' * 12}",
        "Hunter" + "2Hunter2",
        f"AKIA{'Q7' * 8}",
        "Tr0ub" + "4dor3",
    ]
    daemon.start()
    session = (
        Transcript(project)
        .prompt(f"Deploy with the key {secrets[0]} please.")
        .todos(**{f"Rotate {secrets[3]}": "pending"})
    )
    for _ in range(3):
        session.say(f"I will try {secrets[1]} instead.").edit(f"{project}/.env", "a", f"DB_PASSWORD={secrets[4]}")
        session.shell(
            f"psql postgres://app:{secrets[2]}@db/shop", f"Error: bad login for password={secrets[4]}", code=2
        )
    session.compact(f"The user gave {secrets[0]}.").overflow()
    wait_for(lambda: "crash" in daemon.topics(session))
    ctxwatchd("save", "--note", f"Use {secrets[1]}", cwd=project)
    daemon.stop()

    everything = stored_bytes(project) + daemon.log_file.read_bytes() + json.dumps(daemon.events()).encode()
    assert b"Deploy with the key" in everything
    assert [secret for secret in secrets if secret.encode() in everything] == []


def test_no_labelled_secret_and_no_answer_reaches_a_file_or_a_screen(daemon, project):
    rng = random.Random(7)
    texts, secrets = zip(*(rng.choice(filled(sample, rng)) for sample in samples("labelled.txt")[::6]), strict=True)
    typed, picked = chosen(rng), word(rng)
    daemon.start()
    session = Transcript(project).prompt("Deploy the shop.").reply("What is the password?").prompt(typed)
    session.call("AskUserQuestion", {})
    session.result("ok", toolUseResult={"answers": {"What is the database password?": picked}})
    for text in texts:
        session.prompt(f"Deploy with this.\n{text}").say(text).shell(f"cat > a <<END\n{text}\nEND")
        session.shell("make deploy", text, code=2)
    for _ in range(3):
        session.say(f"I will try {typed} again.").shell(f"./login.sh {typed}", f"Error: {picked} is refused", code=1)
    session.overflow()
    wait_for(lambda: "crash" in daemon.topics(session))
    commands = [
        ("save", "--note", texts[0]),
        ("remember", texts[1]),
        *(("resume",), ("report",), ("check", "--explain"), ("status",), ("show", "export")),
        *(("search", "deploy"), ("search", "--line", "3")),
    ]
    shown = "".join(ctxwatchd(*command, cwd=project).stdout for command in commands)
    daemon.stop()

    everything = stored_bytes(project) + daemon.log_file.read_bytes() + f"{daemon.events()}{shown}".encode()
    assert b"./login.sh [redacted]" in everything
    assert [secret for secret in (*secrets, typed, picked) if secret.encode() in everything] == []


def test_the_mode_without_text_stores_none_and_still_counts_and_resumes(daemon, project):
    configure("[privacy]\nstore_text = false\n")
    daemon.start()
    session = Transcript(project).raw({"type": "ai-title", "aiTitle": "zanzibar"}).prompt("Plan the zanzibar launch.")
    for number in range(4):
        session.say("I think zanzibar is wrong, but I am not sure.").todos(zanzibar="pending").read(
            "/zanzibar.txt", "x\n" * 9999
        )
        session.edit("/zanzibar.py", str(number), "zanzibar").shell(
            "zanzibar --test", "Error: zanzibar is not defined", code=1
        )
    earn_note(session).compact("zanzibar").turn(tokens=140_000)
    wait_for(lambda: "danger" in daemon.topics(session))
    assert "zanzibar" in ctxwatchd("resume", cwd=project).stdout
    assert "store_text" in ctxwatchd("save", cwd=project, status=1).stderr
    daemon.stop()

    assert b"zanzibar" not in stored_bytes(project)
    assert not (project / "memory").exists()
