"""Finds the tool calls in code mode's JavaScript, as far as their arguments are literals. Nothing is run."""

import re
from typing import Any

_MAX_CALLS = 32
_MAX_NAMES = 64
_MAX_LOOKUPS = 4  # per call, and none in a definition: names that repeat names would grow exponentially
_MAX_DEPTH = 6
_MAX_SCRIPT_CHARS = 1 << 20

# The closing quote is optional, so that an unclosed string is passed over once and not once per quote.
_STRING = r""""(?>(?:[^"\\]++|\\.)*)"?|'(?>(?:[^'\\]++|\\.)*)'?|`(?>(?:[^`\\]++|\\.)*)`?"""
_LANDMARK = re.compile(
    rf"{_STRING}|//[^\n]*+|\btools\.(?P<tool>\w{{1,120}})\(|\b(?:const|let|var) (?P<name>\w{{1,60}}) ?=", re.DOTALL
)
_TOKEN = re.compile(rf"\s*+(?:(?:String\.raw)?(?:{_STRING})|[\w.$-]++|.)", re.DOTALL)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


def calls_in(script: str) -> list[tuple[str, Any]]:
    """Each call's tool and first argument. What is computed when the script runs comes out as None."""
    script = script[:_MAX_SCRIPT_CHARS]
    calls: list[tuple[str, Any]] = []
    names: dict[str, Any] = {}
    position = 0
    while len(calls) < _MAX_CALLS and (found := _LANDMARK.search(script, position)):
        position = found.end()
        if found.lastgroup:
            literal = _Literal(script, position, names, _MAX_LOOKUPS if found["tool"] else 0)
            value, position = literal.value(), literal.understood
            if found["tool"]:
                calls.append((found["tool"], value))
            elif len(names) < _MAX_NAMES:
                names[found["name"]] = value
    return calls


class _Literal:
    """Reads one value, and stops at the first thing that is not data."""

    def __init__(self, script: str, position: int, names: dict[str, Any], lookups: int) -> None:
        self._script, self._names, self._lookups = script, names, lookups
        self.understood = position
        self._look(position)

    def _look(self, position: int) -> None:
        found = _TOKEN.match(self._script, position)
        self._token, self._end = (found[0].lstrip(), found.end()) if found else ("", position)

    def _take(self) -> str:
        token, self.understood = self._token, self._end
        self._look(self._end)
        return token

    def _skip(self, token: str) -> bool:
        return self._token == token and bool(self._take())

    def value(self, depth: int = 0) -> Any:
        token = self._token
        if token in ("{", "[") and depth < _MAX_DEPTH:
            self._take()
            return self._object(depth + 1) if token == "{" else self._array(depth + 1)
        if token.endswith(('"', "'", "`")):
            text = _unquoted(self._take())
            return None if self._token == "+" or (token.endswith("`") and "${" in token.replace("\\$", "")) else text
        if token.isdecimal() and len(token) < 19:
            return int(self._take())
        if token in self._names or token in ("true", "false", "null"):
            return self._named(self._take())
        return None

    def _named(self, name: str) -> Any:
        self._lookups -= 1
        return self._names.get(name) if self._lookups >= 0 else None

    def _object(self, depth: int) -> dict[str, Any]:
        members: dict[str, Any] = {}
        while self._token.isidentifier() or self._token.endswith(('"', "'")):
            key = self._take().strip("\"'")
            members[key] = self.value(depth) if self._skip(":") else self._named(key)
            if not self._skip(","):
                break
        self._skip("}")
        return members

    def _array(self, depth: int) -> list[Any]:
        items = []
        while self._token != "]":
            items.append(self.value(depth))
            if not self._skip(","):
                break
        self._skip("]")
        return items


def _unquoted(token: str) -> str:
    if token.startswith("String.raw"):
        return token.removeprefix("String.raw")[1:-1]
    text = _ESCAPE.sub(_unescaped, token[1:-1])
    # Escapes can spell surrogates: pairs are joined, and lone ones replaced.
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPES.get(code, code)
