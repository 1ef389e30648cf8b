"""Splits a command line into simple commands. It knows the shell's grammar, and no program.

Lines arrive cut and redacted, so whatever is left open simply runs to the end.
"""

import re

from msgspec import Struct, field

_MAX_NESTING = 8  # of substitutions; deeper ones are taken as text
_KEPT_BODY_CHARS = 160  # of a here-document in a line that is too long to keep

_BLANKS = re.compile(r"(?>(?:[ \t\r]++|\\\n|#[^\n]*+)*)")
_OPERATOR = re.compile(r"&&|\|\||\|&?|;;?|\n|&(?!>)|[()]")
_REDIRECTION = re.compile(r"(\d?|&)(<<<|<<-?|>>|>\||[<>]&?)(?!\()")
_UNQUOTED = re.compile(r"""(?>(?:[^\s"'`;|&()<>\\$]++|\\[^\n]|'[^']*+'?|\$(?!\())*)""")
_QUOTED = re.compile(r"""(?>(?:[^"`\\$]++|\\.?|\$(?!\())*)""", re.DOTALL)
_SUBSTITUTION = ("$(", "<(", ">(")
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-? ?['"]?(\w{1,40})['"]?[^\n]{0,300}+\n""")


class Simple(Struct, gc=False):
    """One program with its arguments. Words keep their quotes."""

    words: list[str] = field(default_factory=list)
    before: str = ""  # the operator that leads to it
    text: str = ""  # as it was written, without redirections at its end
    output: str = ""  # the file that its standard output goes to
    has_document: bool = False  # it is given a here-document
    in_background: bool = False
    inner: "list[Simple]" = field(default_factory=list)  # what its words substitute


def split(line: str) -> list[Simple]:
    return _Parser(line).commands(0)


def unquoted(word: str) -> str:
    return word[1:].removesuffix(word[0]) if word[:1] in ("'", '"') else word


def without_long_documents(line: str) -> str:
    """The line with each here-document cut to its first lines, so that the commands after it survive a later cut."""
    kept: list[str] = []
    position = 0
    while opening := _HERE_DOCUMENT.search(line, position):
        if (end := line.find(f"\n{opening[1]}", opening.end() - 1)) < 0:
            break
        body = line[opening.end() : end]
        if len(body) > _KEPT_BODY_CHARS:  # whole lines only: half a line could hold half a secret
            body = body[: body.rfind("\n", 0, _KEPT_BODY_CHARS) + 1] + "…"
        kept += line[position : opening.end()], body
        position = max(end, opening.end())
    return "".join(kept) + line[position:]


class _Parser:
    def __init__(self, line: str) -> None:
        self._line, self._at = line, 0
        self._delimiters: list[str] = []  # of here-documents that start at the next line

    def commands(self, depth: int) -> list[Simple]:
        """Up to the end, or to the parenthesis that closes this substitution."""
        line, found, simple, start, groups = self._line, [], Simple(), 0, 0
        while self._skip(_BLANKS) < len(line):
            if operator := _OPERATOR.match(line, self._at):
                self._at, sign = operator.end(), operator[0]
                if sign == ")" and depth and not groups:
                    break
                # Words before `(` name a function, and before a lone `)` they are a pattern of `case`.
                if simple.words and sign != "(" and (sign != ")" or groups):
                    simple.in_background = sign == "&"
                    found.append(simple)
                    simple = Simple(before=sign)
                else:
                    simple = Simple(before=sign if simple.before in ("(", ")", "") else simple.before)
                groups += (sign == "(") - (sign == ")" and groups > 0)
                if sign == "\n":
                    self._skip_documents()
            elif redirection := _REDIRECTION.match(line, self._at):
                self._redirect(redirection, found[-1] if found and simple.before == ")" else simple, depth)
            else:
                start = start if simple.words else self._at
                if word := self._word(simple, depth):
                    simple.words.append(word)
                    simple.text = line[start : self._at]
                else:
                    self._at += 1
        return [*found, simple] if simple.words else found

    def _redirect(self, redirection: re.Match[str], simple: Simple, depth: int) -> None:
        self._at = redirection.end()
        self._skip(_BLANKS)
        stream, sign, target = redirection[1], redirection[2], unquoted(self._word(simple, depth))
        if sign in ("<<", "<<-"):
            simple.has_document = True
            self._delimiters.append(target.lstrip("\\"))
        elif sign in (">", ">>", ">|") and stream in ("", "1", "&"):
            simple.output = target

    def _word(self, simple: Simple, depth: int) -> str:
        line, start, quoted = self._line, self._at, False
        while (at := self._skip(_QUOTED if quoted else _UNQUOTED)) < len(line):
            if line[at] == '"':
                self._at, quoted = at + 1, not quoted
            elif line[at] == "`":
                end = line.find("`", at + 1) % (len(line) + 1)
                self._at = end + 1
                simple.inner += _Parser(line[at + 1 : end]).commands(0)
            elif line.startswith("$((", at) or (line[at] == "(" and line[at - 1] == "=" and at > start):
                self._at = line.find("))" if line[at] == "$" else ")", at) % (len(line) + 1) + 1 + (line[at] == "$")
            elif line.startswith(_SUBSTITUTION, at):
                self._at = at + 2
                simple.inner += self.commands(depth + 1) if depth < _MAX_NESTING else ()
            else:
                break
        return line[start : self._at]

    def _skip_documents(self) -> None:
        for delimiter in self._delimiters:
            while self._at < len(self._line):
                end = self._line.find("\n", self._at) % (len(self._line) + 1)
                is_last, self._at = self._line[self._at : end].strip() == delimiter, end + 1
                if is_last:
                    break
        self._delimiters = []

    def _skip(self, pattern: re.Pattern[str]) -> int:
        if self._at < len(self._line) and (found := pattern.match(self._line, self._at)):
            self._at = found.end()
        return self._at
