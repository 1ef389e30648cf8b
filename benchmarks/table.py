"""The result: rows, and the machine that they were measured on."""

import os
import platform
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ctxwatchd import __version__

MB = 1_000_000


class Row(NamedTuple):
    measure: str
    figure: str
    target: str = ""
    met: bool | None = None  # None where there is no target, or nothing to compare with

    @property
    def verdict(self) -> str:
        if self.met is None:
            return "not measured" if self.target else ""
        return "met" if self.met else "missed"


def markdown(rows: Iterable[Row]) -> str:
    lines = ["| Measure | Figure | Target | Result |", "|---|---|---|---|"]
    return "\n".join(lines + [f"| {row.measure} | {row.figure} | {row.target} | {row.verdict} |" for row in rows])


def cores() -> int:
    return len(os.sched_getaffinity(0))


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    processor = next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), "")
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1 << 30)
    return (
        f"ctxwatchd {__version__} on {processor or platform.machine()}, {cores()} cores, {memory:.0f} GiB, "
        f"Linux {platform.release()}, Python {platform.python_version()}; load {os.getloadavg()[0]:.1f} at the start."
    )
