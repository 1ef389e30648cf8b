"""Our entries in settings that list hooks as `[[hooks]]` tables of TOML. Each edit is parsed again to check it."""

import json
import re
import tomllib
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from ctxwatchd.agents.hooks import HookFormat
from ctxwatchd.errors import UserError
from ctxwatchd.install.hooks.command import hook_command
from ctxwatchd.install.hooks.entries import Entries
from ctxwatchd.install.hooks.json_text import JsonText, Place

# A table's header with its keys, and the blank line before it. Comments after the last key are not its own.
_TABLE = re.compile(
    r"(?m)(?:^\r?\n)?^[ \t]*+\[\[[ \t]*+hooks[ \t]*+\]\][^\n]*+\n"
    r"(?>(?:(?>(?:[ \t]*+(?:#[^\n]*+)?\r?\n)*)[ \t]*+[\w\"'][^\n]*+\n?)*)"
)
_EMPTY = re.compile(r"(?m)^hooks *+= *+\[ *+\] *+(?:\r?\n|\Z)")  # to which no table can be added
_COMMAND = re.compile(r"(?m)^([ \t]*+command[ \t]*+=[ \t]*+)(?:\"(?>(?:[^\"\\\n]|\\.)*)\"|'[^'\n]*+')")


class TomlText(JsonText):
    def __init__(self, text: str) -> None:
        self.text, self.value = text, tomllib.loads(text.removeprefix("\ufeff"))


class TomlEntries(Entries):
    def __init__(self, form: HookFormat, text: str | None, path: PurePath) -> None:
        self._form, self._path = form, path
        try:
            self.json = TomlText(text or "")
        except (ValueError, RecursionError) as error:
            raise UserError(f"{path} is not valid TOML: {error}") from None

    def hooks(self, event: str | None = None) -> list[Place]:
        ours = (place for place in self._elements(("hooks",)) if self.program(place, "hook"))
        return [place for place in ours if event in (None, self.json.get((*place, "event")))]

    def add_hooks(self, program: Sequence[str]) -> None:
        for event in self._form.events:
            if not self.hooks(event):
                command = hook_command(self._form, event, program)
                text, hook = self.json.text, {"event": event, "command": command, **self._form.limits}
                lines = ["", "[[hooks]]", *(f"{key} = {_written(value)}" for key, value in hook.items()), ""]
                text = _EMPTY.sub("", text, count=1) if self.json.value.get("hooks") == [] else text
                end = "\r\n" if "\r\n" in text else "\n"
                self._become(text + end * (text[-1:] not in ("", "\n")) + end.join(lines), [*self._listed(), hook])
        for place in self.hooks():
            hook = self.json.get(place)
            if hook["command"] != (command := hook_command(self._form, str(hook.get("event")), program)):
                self._rewrite(int(place[-1]), hook | {"command": command})

    def remove_ours(self) -> None:
        while places := self.hooks():
            self._rewrite(int(places[-1][-1]), None)

    def _rewrite(self, index: int, hook: dict[str, Any] | None) -> None:
        text, listed = self.json.text, self._listed()
        table = next(iter(list(_TABLE.finditer(text))[index:]), None)
        if table:
            new = _COMMAND.sub(lambda old: old[1] + _written(hook["command"]), table[0], count=1) if hook else ""
            text = text[: table.start()] + new + text[table.end() :]
        self._become(text, [*listed[:index], *([hook] if hook else []), *listed[index + 1 :]])

    def _listed(self) -> list[Any]:
        return [self.json.get(place) for place in self._elements(("hooks",))]

    def _become(self, text: str, hooks: list[Any]) -> None:
        others = {key: value for key, value in self.json.value.items() if key != "hooks"}
        try:
            edited = TomlText(text)
        except ValueError:
            edited = None
        if not edited or edited.value != others | ({"hooks": hooks} if hooks else {}):
            raise UserError(
                f"in {self._path}, the hooks are not written as [[hooks]] tables, which alone can be edited"
            )
        self.json = edited


def entries_in(form: HookFormat, text: str | None, path: PurePath) -> Entries:
    return (TomlEntries if form.file_name.endswith(".toml") else Entries)(form, text, path)


def _written(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
