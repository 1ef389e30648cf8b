"""Looks for regular expressions that take more than linear time: `python tools/patterns.py`.

Each compiled pattern in the package searches texts made by repeating pieces of itself, and then texts eight times as
long. It measures time, which is why it is not a test. A pattern that is only ever anchored is tried as it is used.
The patterns of redaction see only a bounded stretch around an anchor, so their texts go to `redact` as a whole.
"""

import importlib
import pkgutil
import re
import sys
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import ctxwatchd
from ctxwatchd.text.secrets import redact
from ctxwatchd.text.secrets.labels import STEMS

SHORT, LONG = 4_000, 32_000
WORST_GROWTH = 28  # linear is 8, quadratic 64
NOISE_SECONDS = 0.03
FILLERS = ["", " ", "a", "A", "1", "\n", "/", ".", "-", "_", ":", '"', "'", "(", "<", "\\", "*", "`", "a ", "a.", "a/"]
ANCHORS = [
    *("password=", 'password="', "password:\n", "password is ", "${PASSWORD:-", "user,password\n", "name: password "),
    *("token ", "key A1", "密码", "://a:", "://a/hook/", "a:b@", "mysql -p", "curl -u ", "echo a | ", "sudo -S <<< "),
    *("sk-", "eyJabcdefgh.", "-----BEGIN PRIVATE" + " KEY-----", "-----END PRIVATE" + " KEY-----", "Cookie: a="),
]


def compiled() -> Iterator[tuple[str, re.Pattern[str], bool]]:
    """Name, pattern, and whether anything searches with it."""
    seen = set()
    for module in pkgutil.walk_packages(ctxwatchd.__path__, "ctxwatchd."):
        loaded = importlib.import_module(module.name)
        source = Path(loaded.__file__).read_text()
        for name, value in vars(loaded).items():
            for pattern in _patterns_in(value):
                if pattern not in seen:
                    seen.add(pattern)
                    uses = set(re.findall(rf"\b{name}\.(\w+)", source))
                    yield (
                        f"{module.name}.{name}",
                        pattern,
                        not (uses and name.startswith("_")) or bool(uses - {"match", "fullmatch"}),
                    )


def _patterns_in(value: object, depth: int = 2) -> Iterator[re.Pattern[str]]:
    if isinstance(value, re.Pattern):
        yield value
    elif depth and isinstance(value, tuple | list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _patterns_in(item, depth - 1)


def hostile(source: str) -> Iterator[tuple[str, str]]:
    """An opening, and the piece that is repeated after it."""
    literals = dict.fromkeys(
        re.findall(r"[\w<>=#/@!:~ -]{2,}", re.sub(r"\\[a-zA-Z]|\{\d*,\d*\}|\(\?P?<?\w*[:!=>]", "|", source))
    )
    for literal, filler in product(["", *list(literals)[:25]], FILLERS):
        if filler:
            yield literal, filler
        if literal:
            yield "", literal + filler


def hostile_to_redaction(sources: list[str]) -> Iterator[tuple[str, str]]:
    """Each piece alone, after one anchor, and after an anchor every time."""
    yield from dict.fromkeys(attack for source in [*sources, *STEMS] for attack in hostile(source))
    yield from product(ANCHORS, FILLERS[1:])
    yield from (("", anchor + filler * times) for anchor, filler, times in product(ANCHORS, FILLERS, (1, 30)))


def grows_badly(run: object, attacks: Iterator[tuple[str, str]]) -> str | None:
    def seconds(opening: str, piece: str, length: int) -> float:
        text = opening + piece * (length // len(piece)) + "\0"
        began = time.process_time()
        run(text)
        return time.process_time() - began

    for opening, piece in attacks:
        short = seconds(opening, piece, SHORT)
        if short > NOISE_SECONDS / 64 and seconds(opening, piece, LONG) > max(NOISE_SECONDS, short * WORST_GROWTH):
            return f"{opening!r} + {piece!r} * n"
    return None


def main() -> int:
    subjects, of_redaction = [], []
    for name, pattern, searched in compiled():
        if name.startswith(redact.__module__):
            of_redaction.append(pattern.pattern)
            continue
        is_bytes = isinstance(pattern.pattern, bytes)

        def run(text: str, use=pattern.findall if searched else pattern.match, is_bytes=is_bytes) -> None:
            use(text.encode() if is_bytes else text)

        subjects.append((name, run, hostile(pattern.pattern.decode() if is_bytes else pattern.pattern)))
    subjects.append(("redact", redact, hostile_to_redaction(of_redaction)))
    slow = [f"{name}: {attack}" for name, run, attacks in subjects if (attack := grows_badly(run, attacks))]
    print(*slow, f"{len(slow)} of {len(subjects)} patterns grow faster than their input", sep="\n")
    return bool(slow)


if __name__ == "__main__":
    sys.exit(main())
