import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import closing, suppress

import pytest

from ctxwatchd.health.alert_log import log_file
from ctxwatchd.health.history import read_scorecards, reports_folder, trends_file
from ctxwatchd.health.importing import Import
from ctxwatchd.health.sources import find_sources
from ctxwatchd.settings.model import Settings
from ctxwatchd.settings.sections import Health
from ctxwatchd.storage.files import locked
from ctxwatchd.storage.paths import config_file
from tests.support.claude import Transcript
from tests.support.health import command, run


def history():
    return read_scorecards(Health())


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


def test_an_import_that_is_stopped_keeps_its_work_and_is_finished_by_a_rerun():
    for _ in range(5):
        Transcript().turn()
    with closing(Import(find_sources([], Settings()), Settings()).run()) as results:
        next(results), next(results)

    assert len(history()) == 2
    assert run("import").stdout == "Imported 3 sessions. Files skipped: 2 unchanged.\n"


def test_a_terminal_shows_progress_and_ctrl_c_ends_the_import_cleanly():
    Transcript().turn(), Transcript().turn()
    screen, terminal = os.openpty()
    shown = b""
    with locked(reports_folder()):  # so that it cannot finish first
        process = subprocess.Popen(command("import"), stdout=subprocess.PIPE, stderr=terminal, start_new_session=True)
        os.close(terminal)
        while not re.search(rb"[1-9]\d%", shown):
            shown += os.read(screen, 4096) or pytest.fail("it ended")
        os.killpg(process.pid, signal.SIGINT)
    with suppress(OSError):  # Linux ends a terminal's output with an error
        while more := os.read(screen, 4096):
            shown += more
    os.close(screen)
    process.communicate(timeout=60)

    assert (process.returncode, b"Traceback" in shown) == (130, False)
    assert b"Run it again" in shown
    run("import")
    assert len(history()) == 2
