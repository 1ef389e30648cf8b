"""Invented secrets, made at run time so that no scanner takes the repository for a leak, and the texts around them."""

import random
import string
from pathlib import Path

SAMPLES = Path(__file__).parent.parent / "text" / "secrets"
ALPHANUMERIC = string.ascii_letters + string.digits
SYMBOLS = ("!@#$%^&*", "!#$%&()*+,-./:;<=>?@[]^_{|}~")  # what password managers offer
_WORDS = ("otter", "maple", "tiger", "harbor", "velvet", "copper", "walnut", "falcon", "meadow", "pepper")
_EXPOSED_CHARS = 5


def drawn(rng: random.Random, alphabet: str, length: int) -> str:
    return "".join(rng.choices(alphabet, k=length))


def word(rng: random.Random) -> str:
    return "".join(rng.sample(_WORDS, 2))


def chosen(rng: random.Random) -> str:
    """As people make them."""
    return rng.choice((str.lower, str.title))(rng.choice(_WORDS)) + str(rng.randrange(10, 2030)) + rng.choice(("", "!"))


def decorated(rng: random.Random) -> str:
    return f"{rng.choice(_WORDS).title()}{rng.choice('#$%&*!')}{rng.choice(_WORDS)}{rng.randrange(10, 99)}"


def generated(rng: random.Random, symbols: str = "") -> str:
    """With a character of each class, as password managers make them."""
    classes = (string.ascii_lowercase, string.ascii_uppercase, string.digits, symbols or rng.choice(SYMBOLS))
    characters = [*map(rng.choice, classes), *drawn(rng, "".join(classes), rng.randint(8, 28))]
    rng.shuffle(characters)
    return "".join(characters)


def key(rng: random.Random) -> str:
    return drawn(rng, ALPHANUMERIC, rng.randint(24, 48))


def hexadecimal(rng: random.Random) -> str:
    return drawn(rng, "0123456789abcdef", 32)


# The mark in a sample stands for the least suspicious value that must be blanked there, and for all above it.
MAKERS = {
    "<word>": (word, chosen, decorated, generated, key, hexadecimal),
    "<chosen>": (chosen, decorated, generated, key, hexadecimal),
    "<strong>": (decorated, generated, key),
    "<key>": (key, hexadecimal),
    "<random>": (key,),
}


def samples(name: str) -> list[str]:
    """One a line, with ⏎ for a line break and ⇥ for a tab. Lines that open with ## are headings."""
    lines = (SAMPLES / name).read_text(encoding="utf-8").splitlines()
    return [line.replace("⏎", "\n").replace("⇥", "\t") for line in lines if line and not line.startswith("## ")]


def filled(sample: str, rng: random.Random) -> list[tuple[str, str]]:
    """The sample with each kind of secret that its mark stands for, and that secret."""
    mark = next(mark for mark in MAKERS if mark in sample)
    return [(sample.replace(mark, secret), secret) for secret in (make(rng) for make in MAKERS[mark])]


def exposes(text: str, secret: str) -> bool:
    """Whether a telling part of the secret is left: a bracket or a full stop at its edge is not."""
    starts = range(len(secret) - _EXPOSED_CHARS + 1)
    return any(secret[start : start + _EXPOSED_CHARS] in text for start in starts)
