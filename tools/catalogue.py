"""Refreshes ctxwatchd/agents/catalogue.toml, the windows of open models.

    .venv/bin/python tools/catalogue.py [PACKAGE.tgz]

The source is the model data in the npm package @earendil-works/pi-ai. Without an argument, npm fetches its newest
release. Nothing in it is run. A model that the package no longer lists keeps its row.
"""

import json
import re
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from ctxwatchd.agents import catalogue

PACKAGE = "@earendil-works/pi-ai"
DATA = re.compile(r"package/dist/providers/data/([\w-]+)\.json")
MILLION = 1_000_000
SMALL = 128_000  # a lower figure from one host alone is more likely that host's cap than the model's
# The start of a model's name, and the provider that stands for its maker.
MAKERS = {
    "deepseek": "deepseek",
    "glm": "zai",
    "kimi": "moonshotai",
    "minimax": "minimax",
    "mimo": "xiaomi",
    "qwen": "qwen-token-plan",
    "grok": "xai",
    **dict.fromkeys(("mistral", "codestral", "devstral", "magistral"), "mistral"),
    **dict.fromkeys(("gpt-oss", "llama", "nemotron", "longcat", "step"), ""),
}


def listed(package: tarfile.TarFile) -> Iterator[tuple[str, str, int]]:
    """The provider, plain name and window of each open chat model."""
    for member in package:
        if (data := DATA.fullmatch(member.name)) and (file := package.extractfile(member)):
            groups = (group for group in json.load(file).values() if isinstance(group, dict))
            for model in (model for group in groups for key, model in group.items() if key.startswith("chat:")):
                name, window = catalogue.plain_name(model["id"]), model.get("contextWindow")
                if name.startswith(tuple(MAKERS)) and re.fullmatch(r"[a-z0-9-]+", name) and window:
                    yield data[1], name, int(window)


def windows_in(package: tarfile.TarFile) -> dict[str, int]:
    """The maker's own figure; else the one that most hosts give, and of those the largest."""
    by_name: dict[str, dict[str, int]] = defaultdict(dict)
    for provider, name, window in listed(package):
        by_name[name][provider] = window
    chosen = {}
    for name, hosts in by_name.items():
        maker = next(provider for start, provider in MAKERS.items() if name.startswith(start))
        # Hosts disagree on whether a million is 10^6 or 2^20.
        votes = Counter(MILLION if MILLION < window < 1.05 * MILLION else window for window in hosts.values())
        count, window = max((count, window) for window, count in votes.items())
        if maker in hosts or count > 1 or window >= SMALL:
            chosen[name] = hosts.get(maker, window)
    return chosen


def refresh(archive: Path, target: Path) -> None:
    with tarfile.open(archive) as package:
        found = windows_in(package)
        if not found or not (manifest := package.extractfile("package/package.json")):
            sys.exit(f"{archive.name} lists no open model; has the layout of {PACKAGE} changed?")
        version = json.load(manifest)["version"]
    known = catalogue.windows()
    for name in sorted(name for name in found if found[name] != known.get(name)):
        print(f"{name}: {known.get(name, 'new')} -> {found[name]}")
    rows = "".join(f"{name} = {window:_}\n" for name, window in sorted((known | found).items()))
    target.write_text(f"# Written by tools/catalogue.py from {PACKAGE} {version} (MIT licence).\n[windows]\n{rows}")


def main() -> None:
    if len(sys.argv) > 1:
        return refresh(Path(sys.argv[1]), catalogue.FILE)
    with tempfile.TemporaryDirectory() as folder:
        # By its tag: under an older Node.js, npm would silently pick an older release.
        subprocess.run(["npm", "pack", "--silent", f"{PACKAGE}@latest"], cwd=folder, check=True, stdout=subprocess.PIPE)
        return refresh(next(Path(folder).glob("*.tgz")), catalogue.FILE)


if __name__ == "__main__":
    main()
