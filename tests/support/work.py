"""Drives the fold with events, a call for each thing that an agent does. Quicker than a transcript, and neutral."""

import msgspec

from ctxwatchd import events as ev
from ctxwatchd.session.capacity import Capacity
from ctxwatchd.session.fold import Fold
from ctxwatchd.session.state import Session
from ctxwatchd.session.view import Circumstances, view_of
from ctxwatchd.settings.model import Settings
from ctxwatchd.tokens.estimate import Profile

PROJECT = "/home/dev/shop"
RED = """E       assert 4 == 3

tests/test_cart.py:9: AssertionError
FAILED tests/test_cart.py::test_total
1 failed in 0.1s"""
GREEN = "3 passed in 0.1s"
_PROFILE = Profile(0, True, lambda text, model: None)


class Work:
    """Each method returns the work, so calls chain. With `restarts`, the state is saved and loaded after each step."""

    def __init__(self, settings=None, *, session="session-1", time="", restarts=False):
        self.settings, self.time, self.restarts = settings or Settings(), time, restarts
        self.session = Session("claude-code", id=session, cwd=PROJECT)
        self.line = 0
        self._fold = Fold(self.session, self.settings, _PROFILE)
        self.prompt("Make the cart total right.")

    def apply(self, *events):
        self.line += 1
        self._fold.apply(events, self.line, self.time)
        if self.restarts:
            self.session = msgspec.msgpack.decode(msgspec.msgpack.encode(self.session), type=Session)
            self._fold = Fold(self.session, self.settings, _PROFILE)
        return self

    def only_detectors(self):
        """Leaves the ledger and the metrics out, for speed."""
        self._fold._observers = ()
        return self

    def prompt(self, text):
        return self.apply(ev.Prompt(text))

    def say(self, text):
        return self.apply(ev.Reply(text))

    def call(self, kind, target, text="", outcome="ok", *, name=None, given="", changes=(), parallel=False, **result):
        self.call_id = f"call-{self.line}"
        call = ev.ToolCall(self.call_id, name or kind.capitalize(), kind, target, given or target, changes)
        request = () if parallel else (ev.Usage(20_000),)
        return self.apply(*request, call, ev.ToolResult(self.call_id, text, outcome, **result))

    def shell(self, command, output="", code=0, **options):
        return self.call("shell", command, output, "failed" if code else "ok", exit_code=code, **options)

    def read(self, path, content="x = 1"):
        return self.call("read", path, content)

    def edit(self, path=f"{PROJECT}/cart.py", old=None, new=None, error=""):
        change = ev.Change(path, f"old {self.line}" if old is None else old, new or f"new {self.line}")
        return self.call("edit", path, error, "failed" if error else "ok", given=str(change), changes=(change,))

    def tries(self, count=3, command="pytest", output=RED, code=1):
        """An edit and a failure, so many times."""
        for _ in range(count):
            self.edit().shell(command, output, code)
        return self

    def busy(self, calls):
        """Other work."""
        for _ in range(calls):
            self.read(f"{PROJECT}/file{self.line}.py")
        return self

    @property
    def detectors(self):
        return self.session.detectors

    @property
    def alerts(self):
        """The kind of every alert so far, open or not."""
        return [episode.kind for episode in self.detectors.alerts()]

    @property
    def view(self):
        capacity = Capacity(window=200_000, limit=160_000, source="table")
        around = Circumstances(transcript="/t.jsonl", project=PROJECT, capacity=capacity, state="working", modified="")
        return view_of(self.session, around, self.settings)
