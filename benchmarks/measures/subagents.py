"""CPU for a call in a session that has left many subagents' files."""

import json
from collections.abc import Iterator
from statistics import median

from benchmarks.home import temporary_home
from benchmarks.options import Options
from benchmarks.rig import running_daemon
from benchmarks.table import Row

_FEW, _MANY = 30, 300
_TURNS = 10
_MAX_RATIO = 2


def measure(options: Options) -> Iterator[Row]:
    few, many = (_message_cpu(files, options.scaled(_TURNS)) for files in (_FEW, _MANY))
    figure = f"{many / few:.2f}x ({many * 1e3:.1f} ms)"
    name = f"CPU per message with {_MANY} subagent files, against {_FEW}"
    yield Row(name, figure, f"At most {_MAX_RATIO}x", many <= _MAX_RATIO * few)


def _message_cpu(files: int, turns: int) -> float:
    with temporary_home() as home:
        session = home.session(100_000, running=True)
        session.append(session.delegation())
        (folder := session.path.with_suffix("") / "subagents").mkdir(parents=True)
        record = {"type": "user", "isSidechain": True, "sessionId": session.id, "message": {"content": "Look."}}
        for number in range(files):
            (folder / f"agent-{number:x}.jsonl").write_text(json.dumps(record) + "\n")
        with running_daemon(home) as daemon:
            daemon.catch_up([session])
            return median(daemon.cpu_for(session, piece) for _ in range(turns) for piece in session.live_turn())
