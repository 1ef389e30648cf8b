"""Avoids breaking a Python project's build with a new top-level folder."""

import os
import re
from pathlib import Path, PurePosixPath

from ctxwatchd.tailing.lines import read_start

_MAX_BUILD_FILE_BYTES = 256 << 10
_OTHER_BACKEND = re.compile(rb"""build-backend\s{0,9}=\s{0,9}["'](?!setuptools)""")
_LISTS_PACKAGES = re.compile(
    rb"""(?<![\w-])(?:packages|py[_-]modules|package[_-]dir)["']?\s{0,9}=|packages\.find|\.package-dir"""
)


def placed(project: str, path: PurePosixPath) -> PurePosixPath:
    """`memory/x`, or `.memory/x` where setuptools would stop with "Multiple top-level packages"."""
    top = path.parts[0]
    is_new = len(path.parts) > 1 and top.isidentifier() and not os.path.lexists(os.path.join(project, top))
    return PurePosixPath(f".{top}", *path.parts[1:]) if is_new and _discovers_packages(Path(project)) else path


def _discovers_packages(project: Path) -> bool:
    pyproject, script, config = (_content(project / name) for name in ("pyproject.toml", "setup.py", "setup.cfg"))
    is_package = script or b"[project]" in pyproject or b"[build-system]" in pyproject
    if not is_package or _OTHER_BACKEND.search(pyproject) or (project / "src").is_dir():
        return False
    setuptools_tables = pyproject[pyproject.find(b"[tool.setuptools") :] if b"[tool.setuptools" in pyproject else b""
    return not any(map(_LISTS_PACKAGES.search, (setuptools_tables, script, config)))


def _content(path: Path) -> bytes:
    try:
        return read_start(path, _MAX_BUILD_FILE_BYTES)
    except OSError:
        return b""
