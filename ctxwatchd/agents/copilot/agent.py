"""Where Copilot CLI keeps its sessions, and the marker that names the process using one."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ctxwatchd.agents.base import Agent, Environment, Process, Start, own_folders, read_settings
from ctxwatchd.agents.common.processes import runs_program
from ctxwatchd.agents.common.writers import Fate, follow, turn_is_open
from ctxwatchd.agents.copilot.decoder import CopilotDecoder
from ctxwatchd.events import SessionInfo
from ctxwatchd.tailing.lines import Stamp, read_start, stamp_of

_EVENTS = "events.jsonl"
_OPENINGS = ("session.start", "user.message", "assistant.message")
_HEADER_BYTES = 8 << 10
_CWD = re.compile(r"""^cwd: *["']?(/[^\n]*?)["']?$""", re.MULTILINE)
_MARKER = re.compile(r"inuse\.(\d{1,9})\.lock")


class Copilot(Agent):
    name = "copilot"
    title = "Copilot CLI"
    decoder = CopilotDecoder
    start = Start("copilot", ("-i",), "--resume={id}")
    depth = 1
    folder_variables = ("COPILOT_HOME",)

    def roots(self, home: Path, environment: Environment) -> list[Path]:
        folders = own_folders(environment, "COPILOT_HOME", home / ".copilot", "session-state")
        return [folder / "session-state" for folder in folders]

    def recognises(self, path: Path, records: list[dict[str, Any]]) -> bool:
        return any(record.get("type") in _OPENINGS and isinstance(record.get("data"), dict) for record in records)

    def is_transcript(self, path: str) -> bool:
        # Early versions wrote `<id>.jsonl` with no folder.
        folder, _, name = path.rpartition("/")
        return name == _EVENTS or (name.endswith(".jsonl") and folder.endswith("/session-state"))

    def scan(self, root: Path) -> Iterator[tuple[str, Stamp]]:
        """One `lstat` a session, where a walk would list every session's folder."""
        with suppress(OSError), os.scandir(root) as listing:
            for entry in list(listing):
                path = f"{entry.path}/{_EVENTS}" if entry.is_dir(follow_symlinks=False) else entry.path
                if self.is_transcript(path) and (stamp := stamp_of(path)):
                    yield path, stamp

    def describe(self, path: Path) -> SessionInfo:
        """Only what the first line lacks: `workspace.yaml` follows the session when it changes folder."""
        try:
            header = read_start(path, _HEADER_BYTES).partition(b"\n")[0]
        except OSError:
            header = b""
        if path.name != _EVENTS:
            return SessionInfo()
        found = _CWD.search(read_settings(path.with_name("workspace.yaml")).decode("utf-8", "replace"))
        return SessionInfo(
            id=None if b'"sessionId"' in header else path.parent.name,
            cwd=found[1] if found and b'"cwd"' not in header else None,
        )

    def process(self, path: Path, session_id: str, last: Process) -> Process:
        def find() -> list[int]:
            try:
                pids = [int(found[1]) for name in os.listdir(path.parent) if (found := _MARKER.fullmatch(name))]
            except OSError:
                return []
            return [pid for pid in pids if runs_program(pid, "copilot")]

        def holds(pid: int) -> bool:
            return stamp_of(path.with_name(f"inuse.{pid}.lock")) is not None

        def fate(pid: int) -> Fate:
            # A clean exit removes the marker and records a shutdown.
            return "died" if holds(pid) and turn_is_open(path, CopilotDecoder()) else "exited"

        return follow(path, last, find=find, holds=holds, fate=fate)
