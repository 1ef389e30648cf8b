"""Notices an approach that comes round again: a short cycle of calls, or an edit that keeps being undone."""

import re
from itertools import zip_longest
from zlib import crc32

from msgspec import Struct, field

from ctxwatchd.events import ToolResult
from ctxwatchd.session.calls import Call, Edit, short_path
from ctxwatchd.session.failures.diagnosis import Failure
from ctxwatchd.session.failures.trail import Trail
from ctxwatchd.session.moment import Moment
from ctxwatchd.session.stuck.episodes import Attempt
from ctxwatchd.shell import programs
from ctxwatchd.text.clean import clip, digest

_MAX_CYCLE = 6  # calls; longer rounds are work, and their failures still count as strikes
_MAX_EDITS = 48
_COMPARED_CHARS = 150  # from each end of a result, beside its length
_STATE_CHARS = 400  # a longer result is not a status report, even if it says "pending" or "running"

_UNDER_WAY = re.compile(r"(?i)pending|running|in.progress|starting|queued|waiting|creating|building|provisioning")


class Round(Struct, frozen=True):
    """An approach that has just come round again."""

    signature: str
    count: int
    what: str  # the subject of a sentence that ends in "3 times"
    attempts: list[Attempt]
    files: list[str]


class _Applied(Struct, gc=False, array_like=True):
    path: str  # a digest
    count: int
    call: int
    turn: int
    lines: tuple[int, ...]


class _Echo(Struct, frozen=True, gc=False, array_like=True):
    """A call that has been made lately, with the same result."""

    attempt: Attempt
    kind: str
    polls: bool


class Cycles(Struct):
    keys: list[int] = field(default_factory=list)  # of the latest calls with their results
    # At index n - 1: how many calls in a row have equalled the call n places before them.
    matched: list[int] = field(default_factory=list)
    echoes: list[_Echo] = field(default_factory=list)
    request: int = 0

    def on_result(self, call: Call, result: ToolResult, failure: Failure | None, at: Moment) -> Round | None:
        text, keys = result.text, self.keys
        shown = failure.signature if failure else f"{text[:_COMPARED_CHARS]}{text[-_COMPARED_CHARS:]}{len(text)}"
        key = crc32((call.digest + shown).encode("utf-8", "replace"))
        together, self.request = call.request and call.request == self.request, call.request
        if key in keys:
            if together and keys[-1] == key:
                return None
            pairs = zip_longest(reversed(keys), self.matched, fillvalue=0)
            self.matched = [matched + 1 if earlier == key else 0 for earlier, matched in pairs]
            attempt = Attempt(at.line, call.label, failure.excerpt if failure else "The same as before")
            echo = _Echo(attempt, call.kind, _polls(call, result))
            self.echoes = [*self.echoes[1 - _MAX_CYCLE :], echo]
        elif self.matched:
            self.matched, self.echoes = [], []
        keys.append(key)
        del keys[:-_MAX_CYCLE]
        return self._completed(at.settings.stuck.loop_rounds) if self.matched else None

    def _completed(self, loop_rounds: int) -> Round | None:
        ended = [(matched // size + 1, size) for size, matched in enumerate(self.matched, 1) if matched % size == 0]
        count, size = max(ended, key=lambda found: found[0], default=(1, 0))
        echoes = self.echoes[-size:]
        # A browser's tools repeat for paging and scrolling, and their results say little.
        if count < 2 or any(echo.polls for echo in echoes) or all(echo.kind == "other" for echo in echoes):
            return None
        # One command a few times over is a check for flakiness or a wait; if it fails, the strikes count it.
        if size == 1 and echoes[0].kind not in ("read", "search") and count < 2 * loop_rounds:
            return None
        names = ", ".join(f"`{clip(echo.attempt.call, 60)}`" for echo in echoes[:3]) + (", …" if size > 3 else "")
        what = f"The same {'call' if size == 1 else 'calls'} ({names}) gave the same result"
        return Round(digest(str(sorted(self.keys[-size:]))), count, what, [echo.attempt for echo in echoes], [])


def _polls(call: Call, result: ToolResult) -> bool:
    if call.kind in ("poll", "ask") or result.outcome == "running" or result.images:
        return True
    command = call.command
    if call.kind == "shell" and (command.asks_status or command.starts(programs.WATCHING_PROCESSES)):
        return True
    is_state = result.outcome == "ok" and call.kind not in ("edit", "search") and len(result.text) <= _STATE_CHARS
    return (
        command.waits
        or bool(command.log)
        or (is_state and not command.is_check and bool(_UNDER_WAY.search(result.text)))
    )


class Reapplied(Struct):
    """An edit can only be applied again if something has undone it."""

    edits: dict[str, _Applied] = field(default_factory=dict)  # the newest is last

    def on_edit(self, call: Call, trail: Trail, at: Moment, *, confirmed: bool) -> Round | None:
        """`confirmed` says that the agent recorded the edit as made."""
        found = None
        for edit in call.edits:
            key, path = digest(edit.path + edit.old + edit.new), digest(edit.path)
            last = self.edits.get(key)
            if edit.deletes or edit.old == edit.new:
                continue
            if last and not self._was_undone(edit, last, trail, confirmed):
                last.call = trail.calls
                continue
            self.edits.pop(key, None)
            if last is None or trail.calls - last.call > at.settings.stuck.moved_on_calls:
                last = _Applied(path, 0, 0, at.turn, ())
            count = 2 if last.count and self._is_deliberate(edit, last, trail, at) else last.count + 1
            self.edits[key] = applied = _Applied(path, count, trail.calls, at.turn, (*last.lines[-4:], at.line))
            if len(self.edits) > _MAX_EDITS:
                del self.edits[next(iter(self.edits))]
            if count > 1:
                found = _round_of(key, applied, call.name, edit.path if at.settings.privacy.store_text else "")
        return found

    def _is_deliberate(self, edit: Edit, last: _Applied, trail: Trail, at: Moment) -> bool:
        """The agent took it back itself: at the user's word, or with new edits since, as with a debug flag."""
        if edit.old:
            undoing = self.edits.get(digest(edit.path + edit.new + edit.old))
        else:
            undoing = next((other for other in reversed(self.edits.values()) if other.path == last.path), None)
        if not (undoing and undoing.call > last.call):
            is_restored = any(move.number > last.call and move.action in programs.RESTORING for move in trail.moves)
            return is_restored and last.turn != at.turn
        others = (other for other in self.edits.values() if other is not undoing and other.call > last.call)
        return last.turn != at.turn or (bool(edit.old) and any(other.count == 1 for other in others))

    def _was_undone(self, edit: Edit, last: _Applied, trail: Trail, confirmed: bool) -> bool:
        newest = next(other for other in reversed(self.edits.values()) if other.path == last.path)
        if confirmed:  # the same hunk twice in a row is meant for two places
            return trail.calls - last.call > 1
        # With no recorded result, this may be the retry of a failed edit, so it counts only if the undo was seen.
        undoing = self.edits.get(digest(edit.path + edit.new + edit.old)) if edit.old else newest
        return undoing is not None and undoing.call > last.call


def _round_of(key: str, applied: _Applied, tool: str, path: str) -> Round:
    name = f"{tool} {short_path(path)}".strip()
    attempts = [Attempt(line, name, "Undone afterwards") for line in applied.lines[:-1]]
    attempts.append(Attempt(applied.lines[-1], name, "The same edit, applied again"))
    what = f"The same edit to {f'`{short_path(path)}`' if path else 'a file'} was applied"
    return Round(key, applied.count, what, attempts, [path] if path else [])
