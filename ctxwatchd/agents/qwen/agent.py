"""Where Qwen Code keeps its sessions, its compaction setting, and the file that names its process."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ctxwatchd.agents.base import (
    Agent,
    Environment,
    Process,
    Start,
    folder_from,
    profiles_beside,
    read_object,
    read_settings,
    scan_below,
    share_of,
)
from ctxwatchd.agents.common import processes
from ctxwatchd.agents.common.processes import runs_program
from ctxwatchd.agents.common.records import as_count, as_object, as_text
from ctxwatchd.agents.common.writers import Fate, follow, turn_is_open
from ctxwatchd.agents.qwen.decoder import QwenDecoder
from ctxwatchd.session.capacity import Trigger
from ctxwatchd.storage.layout import TOLD, session_file
from ctxwatchd.tailing.lines import Stamp
from ctxwatchd.tailing.walk import walk


class Qwen(Agent):
    name = "qwen"
    title = "Qwen Code"
    decoder = QwenDecoder
    start = Start("qwen", ("-i",), "--resume {id}")
    depth = 2
    folder_variables = ("QWEN_HOME", "QWEN_RUNTIME_DIR")

    def roots(self, home: Path, environment: Environment) -> list[Path]:
        own = folder_from(environment, "QWEN_HOME", home / ".qwen")
        setting = as_text(as_object(read_object(own / "settings.json").get("advanced")).get("runtimeOutputDir"))
        # A relative setting means a folder in each project, which cannot be known from here.
        chosen = home / setting.removeprefix("~/") if setting.startswith(("/", "~/")) else own
        folders = folder_from(environment, "QWEN_RUNTIME_DIR", chosen), own, home / ".qwen"
        profiles = profiles_beside(home / ".qwen", "projects")
        return [folder / "projects" for folder in dict.fromkeys((*folders, *profiles))]

    def recognises(self, path: Path, records: list[dict[str, Any]]) -> bool:
        return any("uuid" in record and "parts" in as_object(record.get("message")) for record in records)

    def is_transcript(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return folder.endswith("/chats") and name.endswith(".jsonl") and name.count(".") == 1

    def scan(self, root: Path) -> Iterator[tuple[str, Stamp]]:
        return scan_below(root, "chats", 0, self.is_transcript)

    def told_at_start(self, path: Path) -> str:
        kept = session_file(TOLD, path.stem)
        return read_settings(Path(kept)).decode("utf-8", "replace") if kept else ""

    def subagent_transcripts(self, path: Path, session_id: str) -> list[Path]:
        folder = path.parent.parent / "subagents" / path.stem
        return [Path(found) for found, _ in walk(folder, 0, lambda name: name.endswith(".jsonl"))]

    def process(self, path: Path, session_id: str, last: Process) -> Process:
        def find() -> list[int]:
            pid = as_count(read_object(path.with_suffix(".runtime.json")).get("pid"))
            return [pid] if runs_program(pid, "qwen") else []

        def fate(pid: int) -> Fate:
            # An interrupt writes nothing, so a kill and "Esc, then quit" look the same: neither is called a crash.
            gone = not processes.is_running(pid, last.started)
            return "exited" if gone and not turn_is_open(path, QwenDecoder()) else "unknown"

        return follow(path, last, find=find, holds=lambda _: True, fate=fate)

    def configured_trigger(self, path: Path, environment: Environment, default: Trigger) -> Trigger:
        settings = read_object(folder_from(environment, "QWEN_HOME", Path.home() / ".qwen") / "settings.json")
        if default.reserve:
            share = share_of(as_object(settings.get("context")).get("autoCompactThreshold"))
        else:  # a client too old to have a reserve uses the older setting
            older = as_object(as_object(settings.get("model")).get("chatCompression"))
            share = share_of(older.get("contextPercentageThreshold"))
        return default._replace(share=share) if share else default
