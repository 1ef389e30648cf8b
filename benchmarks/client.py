"""Calls the hooks and the status line as Claude Code does, by the lines that `hooks install` wrote."""

import json

from benchmarks.ccusage import status_line_payload
from benchmarks.home import PROGRAM, Home, Run
from benchmarks.transcripts import Transcript

_WINDOW = {"context_window": {"context_window_size": 200_000}}
_TOOL = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": {"stdout": "cart.py\n" * 250}}


class Client:
    def __init__(self, home: Home, session: Transcript) -> None:
        home.run([PROGRAM, "hooks", "install", "claude-code", "--statusline"])
        self._home, self._session = home, session
        self._settings = json.loads(home.projects.with_name("settings.json").read_text())

    def hook(self, event: str, **fields: object) -> Run:
        session = self._session
        known = {"session_id": session.id, "transcript_path": str(session.path), "cwd": str(session.project)}
        payload = {**known, **(_TOOL | _WINDOW if event == "PostToolUse" else {}), "hook_event_name": event, **fields}
        return self._run(self._settings["hooks"][event][0]["hooks"][0]["command"], payload)

    def start_beside(self) -> Run:
        new = {"session_id": "new", "transcript_path": str(self._session.path.with_name("new.jsonl"))}
        return self.hook("SessionStart", source="startup", **new)

    def status_line(self) -> Run:
        return self._run(self._settings["statusLine"]["command"], {**status_line_payload(self._session), **_WINDOW})

    def _run(self, line: str, payload: dict[str, object]) -> Run:
        return self._home.run(["sh", "-c", line], json.dumps(payload))
