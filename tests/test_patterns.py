import re

from tests.support.programs import REPOSITORY

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")


def test_no_group_is_repeated_possessively():
    """Before 3.11.5, and so on Debian 12, `(?:x)*+` can match wrongly (CPython gh-106052). `(?>(?:x)*)` is safe."""
    lines = (line for path in (REPOSITORY / "ctxwatchd").rglob("*.py") for line in path.read_text().splitlines())

    assert POSSESSIVE_GROUP.search("(?:ab)*+")
    assert [line for line in lines if POSSESSIVE_GROUP.search(line)] == []
