"""Stand-ins for programs that cannot run here, such as `systemctl`. They record how they were called."""

import os
import shlex


class FakePrograms:
    def __init__(self, folder, monkeypatch):
        self.folder = folder
        folder.mkdir()
        self._log = folder / "calls"
        self._log.touch()
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def add(self, name, script=""):
        """`script` is the shell code that runs after the call is recorded."""
        program = self.folder / name
        record = f"printf '%s\\0' {name} \"$@\" '<end>' >>{shlex.quote(str(self._log))}"
        program.write_text(f"#!/bin/sh\n{record}\n{script}\n")
        program.chmod(0o755)

    def calls(self):
        return [call.split("\0") for call in self._log.read_text().split("\0<end>\0")[:-1]]
