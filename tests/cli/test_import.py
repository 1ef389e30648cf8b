import json
import os
import shutil
import signal
import subprocess
import time

from ctxwatchd.history.alert_log import log_file
from ctxwatchd.history.reports import read_entries, reports_folder, trends_file
from ctxwatchd.paths import config_file
from ctxwatchd.settings.health import Health
from tests.support.claude import Transcript
from tests.support.health import command, run


def history():
    return read_entries(Health())


def test_import_fills_the_history_without_alerts_or_files_in_projects(project):
    transcript = Transcript(project).turn(tokens=199_000)
    Transcript(project, path=transcript.path.with_name("agent-1.jsonl")).turn()
    Transcript(project).prompt("Never answered.")
    transcript.path.with_name("empty.jsonl").touch()

    done = run("import")

    assert (done.returncode, done.stdout) == (0, "Imported 1 session. Files skipped: 2 without a session.\n")
    assert list(history()) == [transcript.id]
    assert not log_file().exists()
    assert [path.name for path in project.iterdir()] == [".git"]


def test_a_rerun_reads_only_what_changed_or_went_missing():
    changed, _ = Transcript().turn(), Transcript().turn()
    run("import")
    changed.compact().turn()

    assert run("import").stdout == "Imported 1 session. Files skipped: 1 unchanged.\n"
    assert history()[changed.id].compactions == 1
    assert run("import", "--again").stdout == "Imported 2 sessions.\n"
    shutil.rmtree(reports_folder())
    trends_file().unlink()
    assert run("import").stdout == "Imported 2 sessions.\n"


def test_the_watch_settings_are_honoured(home):
    Transcript("/home/dev/secret").turn()
    (home / "chats").mkdir()
    messages = ({"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"})
    (home / "chats/talk.jsonl").write_text("".join(json.dumps(message) + "\n" for message in messages))
    config_file().parent.mkdir(parents=True)
    config_file().write_text('[watch]\nexclude = ["/home/dev/secret"]\ngeneric_folders = ["~/chats"]\n')

    assert "1 excluded" in run("import").stdout
    assert [entry.agent for entry in history().values()] == ["generic"]


def test_a_named_folder_is_searched_instead_and_subagents_in_it_are_left_out(home):
    Transcript().turn()
    Transcript(path=home / "backup/2025/a/kept.jsonl").turn()
    Transcript(path=home / "backup/2025/a/kept/subagents/agent-1.jsonl").prompt("Look.", isSidechain=True).reply(
        isSidechain=True
    )
    (home / "backup/data.jsonl").write_text('{"x": 1}\n')

    assert run("import", "backup").returncode == 0
    assert list(history()) == ["kept"]


def test_an_interrupted_import_keeps_its_work_and_is_finished_by_a_rerun():
    first = Transcript().turn().turn()
    for number in range(1_499):
        os.link(first.path, first.path.with_name(f"copy{number}.jsonl"))
    with subprocess.Popen(
        command("import"), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        while not trends_file().exists() and process.poll() is None:
            time.sleep(0.005)
        os.killpg(process.pid, signal.SIGINT)  # as Ctrl-C does
        _, said = process.communicate(timeout=60)
    kept = len(history())

    assert (process.returncode, "Traceback" in said) == (130, False)
    assert 0 < kept < 1_500
    assert run("import").stdout.startswith(f"Imported {1_500 - kept:,} sessions.")
    assert len(history()) == 1_500
