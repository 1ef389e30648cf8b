"""Facts that a test cannot bring about on a real machine."""

import pytest

from ctxwatchd.doctor.facts import DaemonFacts, StateFacts, gather
from ctxwatchd.doctor.judge import judge
from ctxwatchd.doctor.masks import Masks
from ctxwatchd.doctor.samples import AgentFacts
from ctxwatchd.status.file import Problem
from tests.support.fake_programs import FakePrograms


def reporting(topic, message, path=None):
    return {"daemon": DaemonFacts(True, True, problems=[Problem(topic, message, path)])}


@pytest.mark.parametrize(
    ("changes", "check", "level", "words"),
    [
        ({"state": StateFacts("/s", True, 1 << 20, "")}, "state", "broken", "1 MB free"),
        ({"state": StateFacts("/s", True, 100 << 20, "")}, "state", "warning", "Make room"),
        ({"state": StateFacts("/s", False, None, "")}, "state", "broken", "Cannot write"),
        ({"state": StateFacts("/s", True, 1 << 40, "nfs4")}, "state", "warning", "XDG_STATE_HOME"),
        ({"watches_needed": 7_000, "watch_limit": 8_192}, "watches", "warning", "max_user_watches"),
        ({"agents": [AgentFacts("pi", "Pi", [], network="9p")]}, "agents", "note", "watch.poll"),
        ({"agents": [AgentFacts("pi", "Pi", [], unreadable=2)]}, "agents", "broken", "cannot be read"),
        ({"daemon": DaemonFacts(True)}, "daemon", "broken", "status.json"),
        (reporting("watches", "no file events (limit reached); polling instead"), "watches", "warning", "polling"),
        (reporting("storage", "cannot write (no space left)"), "daemon", "broken", "no space left"),
        (reporting("internal", "a pass failed: KeyError"), "daemon", "broken", "KeyError"),
        (reporting("database", "state.db was corrupt"), "daemon", "warning", "corrupt"),
        (reporting("transcript", "cannot be read: denied", "/acme.jsonl"), "daemon", "warning", "1 transcript cannot"),
        (reporting("project", "a write is blocked", "/acme"), "projects", "warning", "project 1: a write is blocked"),
    ],
)
def test_each_fault_has_its_level_and_its_words(changes, check, level, words, tmp_path, monkeypatch):
    fakes = FakePrograms(tmp_path / "bin", monkeypatch)
    fakes.add("systemctl")
    fakes.add("launchctl")

    findings = judge(gather(notify=False)._replace(**changes), Masks({}, {}))

    (found,) = [finding for finding in findings if finding.check == check and finding.level != "ok"]
    assert found.level == level
    assert words in f"{found.message} {found.remedy}"
    assert "acme" not in repr(findings)
