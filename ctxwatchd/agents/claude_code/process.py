"""What became of the Claude Code process behind a session.

Each client keeps `sessions/<pid>.json`, and deletes it on a clean exit. So a file whose process is dead shows a crash,
provided that the pid was ever ours to see. A later launch may sweep that file away, or may leave it lying while it
resumes the session; the end of the transcript tells those cases apart.
"""

import os
import sys
import time
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from ctxwatchd.agents.base import Process
from ctxwatchd.agents.common import processes
from ctxwatchd.agents.common.records import OBJECTS, as_milliseconds, as_object, as_text
from ctxwatchd.agents.common.writers import last_lines, size_of
from ctxwatchd.session.activity import Doing
from ctxwatchd.tailing.lines import Stamp, read_start, stamp_of

_MAX_ENTRIES = 512  # leftovers pile up where only headless clients run, since those sweep none
_MAX_ENTRY_BYTES = 64 << 10  # a real one has under 1 KB
_REST_SECONDS = 1

_Ending: TypeAlias = Literal["signed off", "mid-turn", "other"]


class _ProcessFile(NamedTuple):
    pid: int
    session_id: str  # empty while the file is half written
    started: str  # as `processes.start_of` gives it, if known
    local: bool | None  # whether the pid is of our machine and namespace; older clients do not say
    launched: float  # seconds since the epoch
    doing: Doing
    since: float


def judge(folder: Path, transcript: Path, session_id: str, last: Process) -> Process:
    """`folder` is `sessions/`.

    Once a process is over, `started` holds the transcript's size at that time, so that later work shows. "unknown"
    with a pid means that the session has outlived that process, whose leftover is then no evidence.
    """
    if last.state == "running" and (entry := _serving(folder, session_id, last)):
        is_same = (entry.doing, entry.since) == (last.doing, last.since) or not entry.session_id
        return last if is_same else Process("running", last.pid, last.started, entry.doing, entry.since)
    entries = list(_process_files(folder))
    own = sorted((entry for entry in entries if entry.session_id == session_id), key=lambda entry: -entry.launched)
    for entry in own:
        is_there = entry.local is not False and processes.is_running(entry.pid, entry.started)
        if is_there and not processes.began_after(entry.pid, entry.launched):
            started = processes.start_of(entry.pid) or entry.started
            return Process("running", entry.pid, started, entry.doing, entry.since)
    if last.state == "running":
        return _over(_fate(folder, transcript, session_id, last, entries), last.pid, transcript)
    if last.state != "unknown" and not _went_on(transcript, last):
        return last
    if own and own[0].local and own[0].pid != last.pid and _process_file(folder, own[0].pid) == own[0]:
        return _over("exited" if _ending(transcript) == "signed off" else "died", own[0].pid, transcript)
    if not own and os.path.isdir(folder):
        return _unseen(transcript, last)
    return Process("unknown", own[0].pid if own and last.pid else 0)


def _unseen(transcript: Path, last: Process) -> Process:
    """A short run can be over before the first look. The transcript's end is read once each time that it rests."""
    stamp = stamp_of(transcript)
    known = Process("unknown", 0, last.started if last.state == "unknown" else "")
    if stamp is None or str(stamp.size) == known.started or abs(time.time() - stamp.modified) < _REST_SECONDS:
        return known
    return Process("exited" if _ending(transcript) == "signed off" else "unknown", 0, str(stamp.size))


def _serving(folder: Path, session_id: str, last: Process) -> _ProcessFile | None:
    entry = _process_file(folder, last.pid)
    return (
        entry
        if entry and entry.session_id in (session_id, "") and processes.is_running(last.pid, last.started)
        else None
    )


def _fate(
    folder: Path, transcript: Path, session_id: str, last: Process, entries: list[_ProcessFile]
) -> Literal["died", "exited"]:
    """Of a process that was seen running. The file is read after the pid, or a clean exit could fall in between."""
    if processes.is_running(last.pid, last.started):
        return "exited"  # it is on its way out, or /clear gave it another session
    if (left := _process_file(folder, last.pid)) and left.started in (last.started, ""):
        return "died" if left.session_id in (session_id, "") else "exited"
    stamp = stamp_of(transcript)
    # Only clients that name their pid's domain are known to sign off, which is what tells a clean exit here.
    swept = stamp is not None and any(entry.local and entry.launched >= stamp.modified for entry in entries)
    return "died" if swept and _ending(transcript) == "mid-turn" else "exited"


def _over(state: Literal["died", "exited"], pid: int, transcript: Path) -> Process:
    return Process(state, pid, size_of(transcript))


def _went_on(transcript: Path, last: Process) -> bool:
    """Whether a client that we cannot see has taken the session up. One that is leaving writes a few last lines."""
    stamp, size = stamp_of(transcript), int(last.started) if last.started.isdecimal() else 0
    if stamp is None or stamp.size <= size:
        return False
    return any(record.get("type") == "assistant" or _is_prompt(record) for record in _newest_first(transcript, size))


def _ending(transcript: Path) -> _Ending:
    """Recent clients write `cost-state` as they leave. The result of an interrupted call can still follow it."""
    answered = False
    for record in _newest_first(transcript):
        kind, blocks = record.get("type"), _block_types(record)
        if kind == "cost-state":
            return "signed off"
        if kind == "assistant":
            return "mid-turn" if answered or "tool_use" in blocks else "other"
        if kind == "user" and "tool_result" in blocks and not record.get("toolDenialKind"):
            answered = True
        elif kind == "user" and "tool_result" not in blocks and not record.get("isMeta"):
            return "mid-turn" if _is_prompt(record) else "other"
    return "other"


def _is_prompt(record: dict[str, Any]) -> bool:
    """Roughly: what the client writes in the user's name opens with a tag or a bracket."""
    content = as_object(record.get("message")).get("content")
    text = as_text(as_object(content[0]).get("text") if isinstance(content, list) and content else content)
    return record.get("type") == "user" and not record.get("isMeta") and text[:1] not in ("", "<", "[")


def _block_types(record: dict[str, Any]) -> list[object]:
    content = as_object(record.get("message")).get("content")
    return [as_object(block).get("type") for block in content] if isinstance(content, list) else []


def _newest_first(transcript: Path, after: int = 0) -> Iterator[dict[str, Any]]:
    for line in reversed(last_lines(transcript, after)):
        yield from (record for record in OBJECTS.parse(line) if not record.get("isSidechain"))


def _process_files(folder: Path) -> Iterator[_ProcessFile]:
    try:
        names = os.listdir(folder)
    except OSError:
        return
    # The `.key` files beside them hold a credential, and are never opened.
    pids = (int(name[:-5]) for name in names if name.endswith(".json") and name[:-5].isdecimal())
    yield from filter(None, (_process_file(folder, pid) for pid in islice(pids, _MAX_ENTRIES)))


def _process_file(folder: Path, pid: int) -> _ProcessFile | None:
    path = f"{folder}/{pid}.json"
    stamp = stamp_of(path)
    return stamp and _read_process_file(path, pid, stamp)


@lru_cache(_MAX_ENTRIES)
def _read_process_file(path: str, pid: int, stamp: Stamp) -> _ProcessFile | None:
    try:
        fields = as_object(read_start(Path(path), _MAX_ENTRY_BYTES))
    except OSError:
        return None
    # What `procStart` holds on other systems is not confirmed, so there only our own sightings are compared.
    started = str(fields.get("procStart")) if processes.IS_LINUX else ""
    return _ProcessFile(
        pid=pid,
        session_id=as_text(fields.get("sessionId")),
        started=started if started.isdecimal() else "",
        local=_is_local(as_text(fields.get("pidDomain"))),
        launched=as_milliseconds(fields.get("startedAt")) / 1000 or stamp.modified,
        doing=_doing(as_text(fields.get("status")), as_text(fields.get("waitingFor"))),
        since=min(as_milliseconds(fields.get("statusUpdatedAt")) / 1000 or stamp.modified, stamp.modified + 1),
    )


def _doing(status: str, waiting_for: str) -> Doing:
    if status != "waiting":
        return "busy" if status == "busy" else "idle" if status == "idle" else ""
    if waiting_for == "dialog open":  # such as /model, which the user opened
        return "idle"
    return "answer" if waiting_for == "input needed" else "permission"


def _is_local(domain: str) -> bool | None:
    """On Linux the domain reads `linux:<machine id>:pid:[<namespace>]`."""
    if not domain:
        return None
    system, _, rest = domain.partition(":")
    if system != sys.platform:
        return False if "linux" in (system, sys.platform) else None
    if not processes.IS_LINUX:
        return True
    machine, _, namespace = rest.partition(":")
    if not namespace.startswith("pid:") or not processes.pid_namespace():
        return None
    return namespace == processes.pid_namespace() and processes.machine_id() in (machine, "")
