"""Measures how many invented secrets redaction removes: `python -m tools.redaction`, with `-v` to list the misses."""

import random
import string
import sys
from collections.abc import Callable

from ctxwatchd.text.secrets import redact
from tests.support.secrets import SYMBOLS, exposes, filled, generated, samples

ROUNDS = 20
PASSWORDS = 20_000
ASSIGNMENTS = ("DB_PASSWORD=%s", 'DB_PASSWORD="%s"', "password: %s", '{"password": "%s"}')


def cases() -> dict[str, list[tuple[str, str]]]:
    """Texts, each with the secret in it."""
    rng = random.Random(1)
    passwords = [generated(rng, rng.choice((*SYMBOLS, string.punctuation))) for _ in range(PASSWORDS)]
    found = {"generated passwords": [(rng.choice(ASSIGNMENTS) % password, password) for password in passwords]}
    for name in ("labelled.txt", "unseen.txt"):
        found[name] = [case for sample in samples(name) for _ in range(ROUNDS) for case in filled(sample, rng)]
    return found


def main(clean: Callable[[str], str] = redact) -> None:
    for name, texts in cases().items():
        missed = [text for text, secret in texts if exposes(clean(text), secret)]
        print(f"{name}: {len(texts) - len(missed):,} of {len(texts):,} removed ({1 - len(missed) / len(texts):.2%})")
        if "-v" in sys.argv:
            print(*(f"  {text!r}\n" for text in missed), sep="", end="")


if __name__ == "__main__":
    main()
