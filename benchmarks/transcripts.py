"""Generates Claude Code transcripts. The mix of records, and their sizes, follow published sessions."""

import math
import re
import time
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import msgspec

from benchmarks import filler

MODEL = "claude-opus-4-6"
_FIRST_TOKENS, _TOKENS_AFTER_COMPACTION, _COMPACT_AT = 30_000, 50_000, 165_000
_MEAN_CALLS = 8  # per turn
_FAILING_SHARE = 0.3  # of test runs, which makes 7% of all calls
_SECONDS_PER_RECORD = 0.1
_BYTES_PER_SECOND = 20_000  # a little under what that pace gives, so that a history ends just before now


class _Call(NamedTuple):
    tool: str
    given: dict[str, Any]
    output: str
    details: Any  # the client's second copy of the result
    failed: bool = False


class Transcript:
    """One session. The same `seed` gives the same records, apart from times and the project's path."""

    def __init__(self, projects: Path, project: Path, seed: int) -> None:
        self.random, self._ids = Random(seed), Random(f"ids {seed}")
        self.id, self.project = self._uuid(), project
        self.path = projects / re.sub(r"[^A-Za-z0-9]", "-", str(project)) / f"{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.size = self.turns = 0
        self.reported = 0  # the newest figure in a reply
        self._tokens = _FIRST_TOKENS
        self._clock = 0.0
        self._parent: str | None = None

    def grow_to(self, size: int) -> "Transcript":
        """Adds whole turns of history. It is recent, like a live session's."""
        self._clock = max(self._clock, time.time() - (size - self.size) / _BYTES_PER_SECOND)
        with self.path.open("ab") as file:
            while self.size < size:
                self.size += file.write(b"".join(self._turn()))
        return self

    def live_turn(self) -> Iterator[bytes]:
        """A turn that happens now, in the pieces that a client writes: the prompt, each reply and each result."""
        self._clock = max(self._clock, time.time())
        return self._turn()

    def append(self, piece: bytes) -> None:
        with self.path.open("ab") as file:
            self.size += file.write(piece)

    def compaction(self) -> bytes:
        facts = {"trigger": "auto" if self._tokens >= _COMPACT_AT else "manual", "preTokens": self._tokens}
        boundary = self._record("system", subtype="compact_boundary", compactMetadata=facts)
        sections = ("Primary Request and Intent", "Files and Code Sections", "Pending Tasks", "Current Work")
        text = "\n\n".join(
            f"{number}. {title}:\n{filler.REMARKS.take(self.random, 2_500)}" for number, title in enumerate(sections, 1)
        )
        self._tokens = _TOKENS_AFTER_COMPACTION
        return boundary + self._record("user", isCompactSummary=True, message={"role": "user", "content": text})

    def delegation(self) -> bytes:
        call = {"type": "tool_use", "id": "toolu_agent", "name": "Agent", "input": {"prompt": "Look."}}
        result = {"type": "tool_result", "tool_use_id": "toolu_agent", "content": "Nothing."}
        return self._reply([call], "tool_use") + self._record("user", message={"role": "user", "content": [result]})

    def _turn(self) -> Iterator[bytes]:
        self.turns += 1
        backups = {"messageId": self._uuid(), "trackedFileBackups": {filler.source_path(self.random): {"version": 1}}}
        snapshot = _line({"type": "file-history-snapshot", "snapshot": backups, "isSnapshotUpdate": False})
        prompt = {"role": "user", "content": self._text(filler.REQUESTS, 75, 600)}
        yield snapshot + self._record("user", message=prompt, permissionMode="acceptEdits")
        for _ in range(round(self.random.expovariate(1 / _MEAN_CALLS))):
            if self._tokens >= _COMPACT_AT:
                yield self.compaction()
            yield from self._step()
        closing = self._reply([{"type": "text", "text": self._text(filler.REMARKS, 500, 2_000)}], "end_turn")
        yield closing + self._record("system", subtype="turn_duration", durationMs=41_000)

    def _step(self) -> Iterator[bytes]:
        random, call_id = self.random, f"toolu_{self._ids.getrandbits(96):024x}"
        makers: list[Callable[[], _Call]] = [self._test, self._shell, self._read, self._edit, self._grep, self._todos]
        call = random.choices(makers, (23, 25, 19, 18, 11, 4))[0]()
        blocks: list[dict[str, Any]] = []
        if random.random() < 0.5:
            thought = self._text(filler.REMARKS, 150, 900)
            blocks.append({"type": "thinking", "thinking": thought, "signature": random.randbytes(450).hex()})
        if random.random() < 0.4:
            blocks.append({"type": "text", "text": self._text(filler.REMARKS, 80, 300)})
        blocks.append({"type": "tool_use", "id": call_id, "name": call.tool, "input": call.given})
        yield self._reply(blocks, "tool_use")
        data = {"type": "hook_progress", "hookEvent": "PostToolUse", "output": call.output[:600]}
        progress = b"".join(self._record("progress", data=data, toolUseID=call_id) for _ in range(random.randrange(5)))
        self._tokens += len(call.output) // 3 + 50
        result = {"type": "tool_result", "tool_use_id": call_id, "content": call.output, "is_error": call.failed}
        message = {"role": "user", "content": [result]}
        yield progress + self._record("user", message=message, toolUseResult=call.details)

    def _test(self) -> _Call:
        given = {"command": f"pytest -v -k {filler.name(self.random)}", "description": "Run the tests"}
        passes = self._text(filler.PASSES, 250, 2_000)
        if self.random.random() < _FAILING_SHARE:
            output = f"Exit code 1\n{passes}\n{filler.failure(self.random)}"
            return _Call("Bash", given, output, f"Error: {output}", failed=True)
        output = f"{passes}\n{self.random.randrange(2, 90)} passed in 1.20s"
        return _Call("Bash", given, output, {"stdout": output, "stderr": "", "interrupted": False})

    def _shell(self) -> _Call:
        path, output = filler.source_path(self.random), self._text(filler.LISTING, 200, 2_000)
        command = self.random.choice(("git diff --stat -- {}", "ls -la {} && git status --short", "wc -l {} | tail -5"))
        given = {"command": f"cd {self.project} && {command.format(path)}", "description": "Look at the files"}
        return _Call("Bash", given, output, {"stdout": output, "stderr": "", "interrupted": False})

    def _read(self) -> _Call:
        path, output = self._file(), self._text(filler.NUMBERED_CODE, 3_500, 15_000)
        return _Call(
            "Read", {"file_path": path}, output, {"type": "text", "file": {"filePath": path, "content": output}}
        )

    def _edit(self) -> _Call:
        path, old, new = self._file(), self._text(filler.CODE, 350, 1_500), self._text(filler.CODE, 650, 3_000)
        original = self._text(filler.CODE, 10_000, 35_000)
        details = {"filePath": path, "oldString": old, "newString": new, "originalFile": original}
        given = {"file_path": path, "old_string": old, "new_string": new}
        return _Call("Edit", given, f"The file {path} has been updated.", details)

    def _grep(self) -> _Call:
        output = self._text(filler.LISTING, 300, 2_500)
        given = {"pattern": filler.name(self.random), "path": str(self.project), "output_mode": "content"}
        return _Call("Grep", given, output, {"mode": "content", "content": output})

    def _todos(self) -> _Call:
        done = self.random.randrange(7)
        todos = [
            {"content": filler.REQUESTS.take(self.random, 1), "status": "completed" if index < done else "pending"}
            for index in range(6)
        ]
        return _Call("TodoWrite", {"todos": todos}, "The list was updated.", {"newTodos": todos})

    def _reply(self, blocks: list[dict[str, Any]], stop_reason: str) -> bytes:
        """One request. Each block gets a line, and each line repeats the usage."""
        output = sum(len(str(block.get("input") or block.get("text") or block["thinking"])) for block in blocks) // 3
        usage = {
            "input_tokens": 3,
            "cache_creation_input_tokens": 900,
            "cache_read_input_tokens": self._tokens - 903,
            "cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 900},
            "output_tokens": output,
            "service_tier": "standard",
        }
        self.reported, self._tokens = self._tokens, self._tokens + output + 50
        request = f"{self._ids.getrandbits(96):024x}"
        message = {"model": MODEL, "id": f"msg_{request}", "type": "message", "role": "assistant"}
        return b"".join(
            self._record(
                "assistant",
                message={**message, "content": [block], "stop_reason": stop_reason, "usage": usage},
                requestId=f"req_{request}",
            )
            for block in blocks
        )

    def _record(self, kind: str, **fields: Any) -> bytes:
        self._clock += _SECONDS_PER_RECORD
        parent, self._parent = self._parent, self._uuid()
        stamp = datetime.fromtimestamp(self._clock, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        envelope = {"parentUuid": parent, "isSidechain": False, "userType": "external", "cwd": str(self.project)}
        envelope |= {"sessionId": self.id, "version": "2.1.92", "gitBranch": "main", "type": kind}
        return _line({**envelope, **fields, "uuid": self._parent, "timestamp": stamp})

    def _text(self, pool: filler.Pool, median: int, ninth_decile: int) -> str:
        """Lengths are log-normal."""
        spread = math.log(ninth_decile / median) / 1.28
        return pool.take(self.random, min(self.random.lognormvariate(math.log(median), spread), 5 * ninth_decile))

    def _file(self) -> str:
        return f"{self.project}/{filler.source_path(self.random)}"

    def _uuid(self) -> str:
        return str(uuid.UUID(int=self._ids.getrandbits(128), version=4))


def _line(record: dict[str, Any]) -> bytes:
    return msgspec.json.encode(record) + b"\n"
