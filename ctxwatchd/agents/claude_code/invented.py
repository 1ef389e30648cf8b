"""Writes an invented session as Claude Code would, for `ctxwatchd demo`. It is given a home of its own."""

import json
import re
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

_VERSION = "2.1.358"
_MODEL = "claude-opus-4-6"


class InventedSession:
    """Each method appends to the transcript at once. `tokens` is what the following replies report."""

    def __init__(self, home: Path, project: Path, branch: str) -> None:
        self.id, self.tokens = str(uuid.uuid4()), 18_000
        self._folder, self._project, self._branch = home / ".claude", project, branch
        self._path = self._folder / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project))[-200:] / f"{self.id}.jsonl"
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._last: str | None = None
        self._pid, self._asked = 0, ""

    def run_as(self, pid: int) -> None:
        """Names the client's process, so that its death is seen as a crash."""
        self._pid = pid
        self._announce(status="busy")

    def ask_permission(self, command: str) -> None:
        """Waits at the prompt for it, until `shell_ends`."""
        self._asked = self._call("Bash", {"command": command})
        self._announce(status="waiting", waitingFor="permission prompt")

    def shell_ends(self, output: str) -> None:
        self._announce(status="busy")
        self._answer(self._asked, output)

    def hit_limit(self, until: str) -> None:
        content = [{"type": "text", "text": f"You've hit your limit · resets {until}"}]
        self._append("assistant", {"model": "<synthetic>", "content": content}, isApiErrorMessage=True)

    def prompt(self, text: str) -> None:
        self._append("user", {"role": "user", "content": text})

    def say(self, text: str, *, ends_turn: bool = False) -> None:
        self._reply({"type": "text", "text": text}, "end_turn" if ends_turn else None)

    def plan(self, tasks: Mapping[str, str]) -> None:
        """Each task is "pending", "in_progress" or "completed"."""
        todos = [{"content": text, "status": status} for text, status in tasks.items()]
        self._use("TodoWrite", {"todos": todos}, "Todos have been modified.")

    def read(self, name: str) -> None:
        self._use("Read", {"file_path": str(self._project / name)}, "(the file's text)")

    def edit(self, name: str, old: str, new: str) -> None:
        self._use("Edit", {"file_path": str(self._project / name), "old_string": old, "new_string": new}, "Updated.")

    def shell(self, command: str, output: str, *, fails: bool = False) -> None:
        self._use("Bash", {"command": command}, f"Exit code 1\n{output}" if fails else output, fails)

    def _announce(self, **facts: str) -> None:
        (self._folder / "sessions").mkdir(exist_ok=True)
        entry = {"pid": self._pid, "sessionId": self.id, **facts}
        (self._folder / "sessions" / f"{self._pid}.json").write_text(json.dumps(entry))

    def _use(self, tool: str, given: Mapping[str, object], result: str, failed: bool = False) -> None:
        self._answer(self._call(tool, given), result, failed)

    def _call(self, tool: str, given: Mapping[str, object]) -> str:
        call = f"toolu_{uuid.uuid4().hex}"
        self._reply({"type": "tool_use", "id": call, "name": tool, "input": given}, "tool_use")
        return call

    def _answer(self, call: str, result: str, failed: bool = False) -> None:
        block = {"type": "tool_result", "tool_use_id": call, "content": result, "is_error": failed}
        self._append("user", {"role": "user", "content": [block]})

    def _reply(self, block: Mapping[str, object], stop: str | None) -> None:
        usage = {"input_tokens": 4, "cache_read_input_tokens": self.tokens - 4, "output_tokens": 0}
        message = {"id": f"msg_{uuid.uuid4().hex}", "model": _MODEL, "role": "assistant", "content": [block]}
        self._append("assistant", {**message, "stop_reason": stop, "usage": usage})

    def _append(self, kind: str, message: Mapping[str, object], **more: object) -> None:
        parent, self._last = self._last, str(uuid.uuid4())
        record = {
            "parentUuid": parent,
            "isSidechain": False,
            "type": kind,
            "message": message,
            "uuid": self._last,
            "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "cwd": str(self._project),
            "sessionId": self.id,
            "version": _VERSION,
            "gitBranch": self._branch,
            **more,
        }
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record, separators=(",", ":")) + "\n")
