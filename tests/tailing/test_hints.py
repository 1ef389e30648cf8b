import pytest
from watchdog.observers.api import EventEmitter

from ctxwatchd.tailing.hints import Hints


@pytest.mark.parametrize("kind", [SystemError, RuntimeError])
def test_a_watcher_that_cannot_start_is_a_problem_and_no_fault(kind, home, monkeypatch):
    def fail(_):
        raise kind("Cannot start fsevents stream")

    monkeypatch.setattr(EventEmitter, "start", fail)
    hints = Hints(print)

    assert hints.watch({str(home): (home.stat().st_ino, True)}) == "Cannot start fsevents stream"
    hints.stop()
