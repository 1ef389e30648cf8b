import json
import os
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.support.daemon import configure
from tests.support.programs import CTXWATCHD, PATIENCE_SECONDS, REPOSITORY, ctxwatchd, require


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def test_the_whole_story_plays_beside_the_users_daemon_and_touches_nothing(daemon, home, temporary, monkeypatch):
    daemon.start()
    configure("broken = [")
    monkeypatch.setenv("CTXWATCHD_THRESHOLDS__CAUTION", "79")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "mine"))
    before = sorted(home.rglob("*"))

    shown = ctxwatchd("demo", "--fast").stdout

    scenes = (
        " 23% ",
        " 52% ",
        "CRASH_CONTEXT.md",
        "needs permission",
        ": stuck",
        "context 83%",
        "crashed",
        "# Crash Context",
        " 14% ",
    )
    assert (places := [shown.index(scene) for scene in scenes]) == sorted(places)
    assert "Never change the prices" in " ".join(shown[places[-2] :].split())
    assert "\x1b" not in shown
    assert max(map(len, shown.splitlines())) <= 80
    assert (list(temporary.iterdir()), sorted(home.rglob("*"))) == ([], before)
    assert (daemon.status()["sessions"], daemon.events()) == ([], [])


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, "closed pipe"])
def test_a_demo_that_is_cut_short_leaves_no_file_and_no_process(temporary, ending):
    with subprocess.Popen([CTXWATCHD, "demo"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as demo:
        next(line for line in demo.stdout if b"%" in line)
        daemon = json.loads(next(temporary.rglob("status.json")).read_text())["pid"]
        if ending == "closed pipe":
            demo.stdout.close()
        else:
            demo.send_signal(ending)

        assert demo.wait(PATIENCE_SECONDS) == (1 if ending == "closed pipe" else 130)
        assert demo.stderr.read().strip() == b""
    assert list(temporary.iterdir()) == []
    with pytest.raises(ProcessLookupError):
        os.kill(daemon, 0)


def test_the_readmes_picture_can_be_made_and_stands_alone(tmp_path, temporary):
    require("git")
    subprocess.run([sys.executable, REPOSITORY / "tools/picture.py", tmp_path / "new.svg"], check=True)

    for path in (tmp_path / "new.svg", REPOSITORY / "docs/status.svg"):
        tree = ElementTree.parse(path).getroot()
        words = list(tree.itertext())
        assert words.count("shop") == 5
        assert words.index("crashed") < words.index("permission") < words.index("stuck") < words.index("limited")
        assert {element.tag.partition("}")[2] for element in tree.iter()} == {"svg", "title", "rect", "text"}
        assert not any(word.startswith("/") for word in words)
