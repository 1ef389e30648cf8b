"""Actions that went against what the context already showed: poisoning and confusion."""

import re

from msgspec import Struct, field

from ctxwatchd.session.calls import Call, file_key
from ctxwatchd.session.metrics.contents import MAX_LINES
from ctxwatchd.session.moment import Moment
from ctxwatchd.shell import absence

_MAX_MISSING = 16
_MAX_FILES = 60
_SLIPS = 2  # uses of a missing name; the second is often a retry from another folder
_NUDGE_CHARS = 40  # of a prompt such as "go on"; a longer one may say that what was missing is now there
_ERROR_CHARS = 600  # looked at, at each end of a failed call's output

_PUT_IN_PLACE = re.compile(r"(?i)\b(?:again|retry|now|install|add|creat|fixed|done|ready)")


class Sightings(Struct):
    count: int = 0
    # Of the newest sightings, and of the earlier lines that they contradict.
    lines: list[int] = field(default_factory=list)

    def add(self, earlier: int, line: int) -> None:
        self.count += 1
        self.lines = sorted({*self.lines, earlier, line})[-MAX_LINES:]


class Missing(Struct, array_like=True, gc=False):
    line: int
    request: int
    uses: int


class Missteps(Struct):
    poisoning: Sightings = field(default_factory=Sightings)
    confusion: Sightings = field(default_factory=Sightings)

    missing: dict[str, Missing] = field(default_factory=dict)  # by name
    copies: dict[str, tuple[int, bool]] = field(default_factory=dict)  # file -> line of its copy, and if outdated

    def on_prompt(self, text: str) -> None:
        # The user may have put what was missing in place.
        if self.missing:
            only_nudges = 0 < len(text) <= _NUDGE_CHARS and not _PUT_IN_PLACE.search(text)
            self.missing = {name: told for name, told in self.missing.items() if only_nudges and name not in text}

    def on_context_lost(self) -> None:
        self.missing, self.copies = {}, {}

    def on_read(self, path: str, at: Moment) -> None:
        self._note_copy(file_key(path), at.line, outdated=False)

    def on_success(self, call: Call) -> None:
        if self.missing:
            # A call that names it and works has made, installed or found it.
            self.missing = {name: told for name, told in self.missing.items() if _stem(name) not in call.target}
        if call.kind == "shell" and self.copies and call.command.rewrites:
            for file, (line, _) in self.copies.items():
                if _stem(file) in call.target:
                    self.copies[file] = (line, True)
        for edit in call.edits:
            file = file_key(edit.path)
            if not edit.old:
                self._note_copy(file, call.line, outdated=False)
            elif copy := self.copies.get(file):
                self.copies[file] = (copy[0], True)

    def on_failure(self, call: Call, text: str, at: Moment) -> None:
        if len(text) > 2 * _ERROR_CHARS:
            text = f"{text[:_ERROR_CHARS]}\n{text[-_ERROR_CHARS:]}"
        if name := file_key(_missing_name(call, text)):
            told = self.missing.get(name)
            # Calls made together were all written before the first of them failed.
            is_again = told is not None and (call.request > told.request or not call.request) and call.line > told.line
            self.missing[name] = Missing(at.line, call.request, (told.uses if told else 1) + is_again)
            if told and is_again and told.uses >= _SLIPS:
                self.poisoning.add(told.line, call.line)
            if len(self.missing) > _MAX_MISSING:
                del self.missing[next(iter(self.missing))]
        elif call.kind == "edit":
            self._judge_failed_edit(call, text)

    def _judge_failed_edit(self, call: Call, text: str) -> None:
        files = [file_key(edit.path) for edit in call.edits]
        if len(set(files)) > 1:
            files = [file for file in files if file in text]
        if files and (copy := self.copies.get(files[0])):
            line, outdated = copy
            if absence.file_has_changed(text) or (outdated and absence.text_is_missing(text)):
                self.confusion.add(line, call.line)
                del self.copies[files[0]]  # one outdated copy is one finding

    def _note_copy(self, file: str, line: int, *, outdated: bool) -> None:
        self.copies.pop(file, None)
        self.copies[file] = (line, outdated)
        if len(self.copies) > _MAX_FILES:
            del self.copies[next(iter(self.copies))]


def _stem(name: str) -> str:
    return name.rstrip("/").rpartition("/")[2]


def _missing_name(call: Call, text: str) -> str:
    """What the output says does not exist, if the call itself named it. So the name is already redacted."""
    if call.kind in ("read", "edit"):
        return call.target[-160:] if absence.lacks_file(text) else ""
    if call.kind == "shell" and not call.command.inquires:  # asking whether it exists is the right thing to do
        for name in absence.missing_names(text):
            if _stem(name) and _stem(name) in call.target:
                return name if file_key(name) in call.target else _stem(name)
    return ""
