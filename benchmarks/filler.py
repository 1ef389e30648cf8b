"""Seeded text of the kinds that sessions hold: prose, code, listings and test output."""

from random import Random

# fmt: off
_NOUNS = (
    "cart", "invoice", "parser", "token", "cache", "queue", "router", "schema", "session", "worker", "ledger", "index",
    "report", "upload", "account", "filter", "handler", "payload", "timeout", "migration", "template", "catalog",
)
_VERBS = ("load", "check", "update", "render", "merge", "validate", "retry", "split", "store", "resolve", "format")
# fmt: on
_REQUESTS = (
    "Please {verb} the {noun} before the {other} is built.",
    "Why does `{name}` in {path} ignore the {noun}?",
    "Don't change the {noun} format, other teams depend on it.",
    "Add a test for {name} and run it.",
    "No, that is wrong: the {noun} should {verb} the {other} only once.",
    "Looks good, carry on with the {noun}.",
)
_REMARKS = (
    "Let me look at how {path} handles the {noun}.",
    "The {noun} is passed to `{name}`, which has to {verb} the {other} first.",
    "I'll use a separate {noun} instead of the {other}, because the {other} is shared.",
    "Now I will {verb} the {noun} and run the tests again.",
    "The error comes from line {number} of {path}, where the {noun} is still empty.",
    "This might be caused by the {other}, but the {noun} looks more likely.",
    "\n\n- **{noun}**: `{name}` can now {verb} each {other} (see `{path}`).\n",
    "There are {number} callers, and none of them needs the old {noun}.",
    "Next, the {other} still needs a way to {verb} its {noun}.",
    "That leaves the {noun} as it was, and the rest of the {other} is built on top of it in the usual order of things.",
    "Each {noun} is kept for as long as its {other} is open, and goes away together with it at the end of a request.",
    "The layout of this part of the code is like that of the {other}, with a small class for every kind of {noun}.",
    "\n\n```python\n{noun} = {name}({other})\nassert {noun}.total == {number}\nprint({noun}, {other})\n```\n\n",
)
_CODE = (
    "def {name}({noun}: dict[str, int], limit: int = {number}) -> list[str]:",
    '    """{verb} the {noun} of one {other}."""',
    '    {noun} = self.{name}({other}["{noun}_id"], strict=True)',
    "    if not {noun} or len({other}) > {number}:",
    '        raise ValueError(f"cannot {verb} {{{noun}!r}}")',
    "    return [{name}(item) for item in {other}]",
    "from shop.{noun} import {name}",
    "",
)
_LISTING = ("{path}:{number}:    {noun} = {name}({other})", "{path}", "-rw-r--r-- 1 dev dev {number} Mar  3 {path}")
_PASSES = ("tests/test_{noun}.py::test_{name} PASSED",)
_FAILURE = """\
=================================== FAILURES ===================================
Traceback (most recent call last):
  File "{path}", line {number}, in {name}
    {noun} = {other}["{noun}_id"]
KeyError: '{noun}_id'
FAILED tests/test_{noun}.py::test_{name} - KeyError: '{noun}_id'
1 failed, {number} passed in 2.31s"""
_POOL_LINES = 4_000  # made once and drawn from, so that a gigabyte takes seconds


def _fill(template: str, random: Random) -> str:
    noun, other, verb = random.choice(_NOUNS), random.choice(_NOUNS), random.choice(_VERBS)
    path, number = f"src/{other}/{noun}.py", random.randrange(2, 900)
    return template.format(noun=noun, other=other, verb=verb, name=f"{verb}_{noun}", path=path, number=number)


class Pool:
    def __init__(self, templates: tuple[str, ...], separator: str, *, numbered: bool = False) -> None:
        random = Random(templates[0])
        lines = [_fill(random.choice(templates), random) for _ in range(_POOL_LINES)]
        self._lines = [f"{number:6}→{line}" for number, line in enumerate(lines, 1)] if numbered else lines
        self._separator, self._mean = separator, sum(map(len, self._lines)) / _POOL_LINES + 1

    def take(self, random: Random, chars: float) -> str:
        count = min(_POOL_LINES, max(1, round(chars / self._mean)))
        start = random.randrange(_POOL_LINES - count + 1)
        return self._separator.join(self._lines[start : start + count])


REQUESTS, REMARKS = Pool(_REQUESTS, " "), Pool(_REMARKS, " ")
CODE, NUMBERED_CODE = Pool(_CODE, "\n"), Pool(_CODE, "\n", numbered=True)
LISTING, PASSES = Pool(_LISTING, "\n"), Pool(_PASSES, "\n")


def name(random: Random) -> str:
    return _fill("{name}", random)


def source_path(random: Random) -> str:
    return _fill("{path}", random)


def failure(random: Random) -> str:
    return _fill(_FAILURE, random)
