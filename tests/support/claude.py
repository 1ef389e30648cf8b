"""Builds Claude Code transcripts, a call for each thing that happens."""

import json
import re
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ctxwatchd.reading.survey import survey_file
from ctxwatchd.settings.model import Settings


class Transcript:
    """Each method appends to the file at once and returns the transcript, so calls chain."""

    def __init__(self, cwd="/home/dev/shop", *, session=None, model="claude-opus-4-6", tokens=20_000, path=None):
        self.id, self.cwd, self.model, self.tokens = session or str(uuid.uuid4()), str(cwd), model, tokens
        slug = re.sub(r"[^A-Za-z0-9]", "-", self.cwd)[-200:]
        self.path = path or Path.home() / ".claude/projects" / slug / f"{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.last = None  # uuid of the newest chain record
        self.lines = 0
        self.start = datetime.now(UTC)

    def raw(self, record):
        line = record if isinstance(record, bytes) else json.dumps(record, separators=(",", ":")).encode()
        with self.path.open("ab") as file:
            file.write(line + b"\n")
        self.lines += 1
        return self

    def record(self, kind, **fields):
        time = self.start + timedelta(milliseconds=self.lines)
        record = {
            "parentUuid": self.last,
            "isSidechain": False,
            "type": kind,
            "uuid": f"{self.id[:8]}-{self.lines}",
            "timestamp": time.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "sessionId": self.id,
            "cwd": self.cwd,
            "version": "2.1.358",
            "gitBranch": "main",
            **fields,
        }
        self.last = record["uuid"]
        return self.raw(record)

    def began(self, seconds):
        """The next records are dated so many seconds back."""
        self.start = datetime.now(UTC) - timedelta(seconds=seconds)
        return self

    def prompt(self, text, **fields):
        return self.record("user", message={"role": "user", "content": text}, **fields)

    def assistant(self, *blocks, tokens=None, stop=None, usage=None, **fields):
        self.tokens = self.tokens if tokens is None else tokens
        if usage is None:
            usage = {"input_tokens": 3, "cache_read_input_tokens": self.tokens - 3, "output_tokens": 0}
        message = {
            "id": f"msg_{self.lines}",
            "model": self.model,
            "content": blocks,
            "stop_reason": stop,
            "usage": usage,
        }
        return self.record("assistant", message=message, **fields)

    def say(self, text, **options):
        """Prose in the middle of a turn."""
        return self.assistant({"type": "text", "text": text}, **options)

    def reply(self, text="Done.", **options):
        """Prose that ends the turn."""
        return self.say(text, stop="end_turn", **options)

    def turn(self, text="Go on.", reply="Done.", **options):
        return self.prompt(text).reply(reply, **options)

    def call(self, name, given, **options):
        self.call_id = f"toolu_{self.id[:8]}_{self.lines}"
        return self.assistant({"type": "tool_use", "id": self.call_id, "name": name, "input": given}, **options)

    def result(self, text="", *, error=False, call_id=None, **fields):
        block = {"type": "tool_result", "tool_use_id": call_id or self.call_id, "content": text, "is_error": error}
        return self.record("user", message={"role": "user", "content": [block]}, **fields)

    def shell(self, command, output="", code=0, **options):
        self.call("Bash", {"command": command}, **options)
        return self.result(f"Exit code {code}\n{output}" if code else output, error=bool(code))

    def read(self, path, content="x = 1\n", **options):
        return self.call("Read", {"file_path": path}, **options).result(content)

    def edit(self, path, old="a", new="b", error=""):
        self.call("Edit", {"file_path": path, "old_string": old, "new_string": new})
        return self.result(f"<tool_use_error>{error}</tool_use_error>" if error else "Updated.", error=bool(error))

    def todos(self, **statuses):
        """`todos(Write_tests="pending")`."""
        todos = [{"content": text.replace("_", " "), "status": status} for text, status in statuses.items()]
        return self.call("TodoWrite", {"todos": todos}).result("Todos modified.")

    def compact(self, summary="Work so far.", *, trigger="auto", before=None, after=None):
        facts = {"trigger": trigger, "preTokens": before or self.tokens, "postTokens": after}
        self.record("system", subtype="compact_boundary", parentUuid=None, compactMetadata=facts)
        self.tokens = 25_000
        return self.prompt(summary, isCompactSummary=True)

    def overflow(self):
        message = {"model": "<synthetic>", "content": [{"type": "text", "text": "Prompt is too long"}]}
        return self.record("assistant", message=message, isApiErrorMessage=True)

    def api_error(self, text="You've hit your limit"):
        message = {"model": "<synthetic>", "content": [{"type": "text", "text": text}]}
        return self.record("assistant", message=message, isApiErrorMessage=True)

    def command(self, name, argument, output, *, as_system=False):
        """A built-in one, which the client records in either of two ways."""
        for text in (
            f"<command-name>/{name}</command-name>\n<command-args>{argument}</command-args>",
            f"<local-command-stdout>{output}</local-command-stdout>",
        ):
            self.record("system", subtype="local_command", content=text) if as_system else self.prompt(text)
        return self

    def moves_to(self, folder):
        """As /cd does, which also moves the file."""
        moved = Transcript(folder, session=self.id)
        self.cwd, self.path = moved.cwd, self.path.rename(moved.path)
        return self.raw({"type": "relocated", "relocatedCwd": self.cwd})

    def hooked(self, text):
        """What a start hook said."""
        return self.record("attachment", attachment={"type": "hook_additional_context", "content": [text]})

    def survey(self, settings=None):
        """The file as the commands see it. A fault in our own code fails the test."""
        found = survey_file(self.path, settings or Settings())
        assert found.session.skipped.faulty == 0
        return found
