"""Where Gemini CLI keeps its sessions, which project they belong to, and its compression setting."""

from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from ctxwatchd.agents.base import (
    Agent,
    Environment,
    Start,
    folder_from,
    profiles_beside,
    read_object,
    read_settings,
    scan_below,
    share_of,
)
from ctxwatchd.agents.common.records import as_object
from ctxwatchd.agents.gemini.decoder import GeminiDecoder
from ctxwatchd.agents.gemini.whole_file import is_whole_file, read_whole_file
from ctxwatchd.events import SessionInfo
from ctxwatchd.session.capacity import Trigger
from ctxwatchd.tailing.lines import Batch, Cursor, Stamp
from ctxwatchd.tailing.walk import walk


class Gemini(Agent):
    name = "gemini"
    title = "Gemini CLI"
    decoder = GeminiDecoder
    start = Start("gemini", ("-i",), "--resume {id}")
    depth = 2
    folder_variables = ("GEMINI_CLI_HOME",)

    def roots(self, home: Path, environment: Environment) -> list[Path]:
        # The variable replaces the home folder, and so does ~/.cache in the macOS sandbox.
        homes: tuple[Path, ...] = folder_from(environment, "GEMINI_CLI_HOME", home), home, home / ".cache"
        homes += (*profiles_beside(home / ".gemini", ".gemini/tmp"),)
        return [folder / ".gemini/tmp" for folder in dict.fromkeys(homes)]

    def recognises(self, path: Path, records: list[dict[str, Any]]) -> bool:
        if records:
            return any(record.keys() >= {"sessionId", "projectHash"} or _is_reply(record) for record in records)
        return path.is_file() and is_whole_file(path)

    def is_transcript(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return folder.endswith("/chats") and name.startswith("session-") and name.endswith((".jsonl", ".json"))

    def scan(self, root: Path) -> Iterator[tuple[str, Stamp]]:
        return scan_below(root, "chats", 0, self.is_transcript)

    def read(self, path: Path, cursor: Cursor, *, final: bool) -> Batch:
        if cursor.position or (not cursor.offset and is_whole_file(path)):
            return read_whole_file(path, cursor)
        return super().read(path, cursor, final=final)

    def describe(self, path: Path) -> SessionInfo:
        if not (folder := _project_folder(path)):
            return SessionInfo()
        if cwd := read_settings(folder / ".project_root").decode("utf-8", "replace").strip():
            return SessionInfo(cwd=cwd)
        for project, slug in as_object(read_object(folder.parent.parent / "projects.json").get("projects")).items():
            if folder.name in (slug, sha256(project.encode()).hexdigest()):
                return SessionInfo(cwd=project)
        return SessionInfo()

    def subagent_transcripts(self, path: Path, session_id: str) -> list[Path]:
        if not session_id.replace("-", "").isalnum():
            return []
        return [Path(found) for found, _ in walk(path.parent / session_id, 0, lambda name: name.endswith(".jsonl"))]

    def configured_trigger(self, path: Path, environment: Environment, default: Trigger) -> Trigger:
        folder = _project_folder(path)
        model = as_object(read_object(folder.parent.parent / "settings.json").get("model")) if folder else {}
        older = as_object(model.get("chatCompression")).get("contextPercentageThreshold")
        share = share_of(model.get("compressionThreshold", older))
        return Trigger(share) if share else default


def _is_reply(record: dict[str, Any]) -> bool:
    return record.get("type") == "gemini" and "id" in record


def _project_folder(path: Path) -> Path | None:
    """`tmp/<slug>`, above a session or a subagent."""
    return next((folder.parent for folder in path.parents[:2] if folder.name == "chats"), None)
