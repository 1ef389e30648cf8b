import json
import subprocess
import sys

import pytest

from tests.support.prompts import publish, view

_RUN = """import sys
before = set(sys.modules)
from ctxwatchd.__main__ import main
assert main() == 0
print(*set(sys.modules) - before, file=sys.stderr)"""
_COSTLY = {"dataclasses", "pathlib", "subprocess", "typing"}


@pytest.mark.parametrize("command", ["init bash", "statusline", "statusline --tmux ."])
def test_quick_commands_load_no_library_and_no_costly_module(command, home):
    publish(view(home, 62))
    payload = json.dumps({"session_id": "s1", "context_window": {"context_window_size": 200_000}})

    done = subprocess.run([sys.executable, "-c", _RUN, *command.split()], input=payload, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert "ctx " in done.stdout
    packages = {name.partition(".")[0] for name in done.stderr.split()}
    assert packages - (sys.stdlib_module_names - _COSTLY) == {"ctxwatchd"}
