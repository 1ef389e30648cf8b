"""Finds, adds and removes our entries in one agent's settings. Touches no file."""

import json
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

from ctxwatchd.agents.hooks import HookFormat
from ctxwatchd.errors import UserError
from ctxwatchd.install.hooks.command import hook_command, program_of, status_line_command
from ctxwatchd.install.hooks.json_text import JsonText, Place

_HOOKS = "hooks"


class Entries:
    def __init__(self, form: HookFormat, text: str | None, path: PurePath) -> None:
        self._form, self._path = form, path
        if text is None or not text.strip("\ufeff \t\r\n"):
            text = json.dumps(form.blank, indent=2) + "\n"
        try:
            self.json = JsonText(text)
        except json.JSONDecodeError as error:
            comment = error.doc[error.pos : error.pos + 2] in ("//", "/*")
            cause = "has a comment, which an edit could misplace" if comment else f"is not valid JSON: {error.msg}"
            raise UserError(f"{path} {cause} (line {error.lineno}, column {error.colno})") from None
        except (ValueError, RecursionError):
            raise UserError(f"{path} is not JSON that can be read") from None
        if not isinstance(self.json.value, dict):
            raise UserError(f"{path} does not hold a JSON object")

    def hooks(self, event: str | None = None) -> list[Place]:
        """Where our handlers are, for one event or for any."""
        events = self.json.get((_HOOKS,))
        names = [event] if event else list(events) if isinstance(events, dict) else []
        return [place for name in names for place in self._handlers(name) if self.program(place, "hook")]

    def status_line(self) -> Place | None:
        place = (self._form.status_line_key,)
        return place if self._form.status_line_key and self.program(place, "statusline") else None

    def program(self, place: Place, subcommand: str) -> list[str]:
        return program_of(self.json.get((*place, self._form.command_key)), subcommand)

    def add_hooks(self, program: Sequence[str]) -> None:
        """New entries go last, because Codex files its approvals by position."""
        for event in self._form.events:
            if not self.hooks(event):
                self._ensure((_HOOKS,), {})
                self._ensure((_HOOKS, event), [])
                handler = self._form.handler(event, hook_command(self._form, event, program))
                self.json.add((_HOOKS, event), {_HOOKS: [handler]} if self._form.grouped else handler)
        # Only the command is ours to correct: a matcher or a time-out that the user set stays.
        for place in self.hooks():
            self._set_command(place, hook_command(self._form, str(place[1]), program))

    def add_status_line(self, program: Sequence[str]) -> bool:
        """False if the slot is somebody else's."""
        key, command = self._form.status_line_key, status_line_command(program)
        if place := self.status_line():
            self._set_command(place, command)
        elif key not in self.json.value:
            self.json.add((), self._form.status_line(command), key)
        elif not self.json.value[key]:
            self.json.replace((key,), self._form.status_line(command))
        else:
            return False
        return True

    def remove_ours(self) -> None:
        while places := self.hooks():
            place = places[-1]
            # Containers that held only our entry go too, and so does a group that loses its list of handlers.
            while len(place) > 1 and (len(self.json.get(place[:-1])) == 1 or place[-1] == _HOOKS):
                place = place[:-1]
            self.json.remove(place)
        if line := self.status_line():
            self.json.remove(line)

    def _handlers(self, event: str) -> Iterator[Place]:
        for place in self._elements((_HOOKS, event)):
            yield from self._elements((*place, _HOOKS)) if self._form.grouped else [place]

    def _elements(self, place: Place) -> list[Place]:
        value = self.json.get(place)
        return [(*place, index) for index in range(len(value))] if isinstance(value, list) else []

    def _set_command(self, handler: Place, command: str) -> None:
        if self.json.get(place := (*handler, self._form.command_key)) != command:
            self.json.replace(place, command)

    def _ensure(self, place: tuple[str, ...], empty: dict[str, Any] | list[Any]) -> None:
        if place[-1] not in self.json.get(place[:-1]):
            self.json.add(place[:-1], empty, place[-1])
        elif self.json.get(place) is None:
            self.json.replace(place, empty)
        elif not isinstance(self.json.get(place), type(empty)):
            kind = "an object" if isinstance(empty, dict) else "a list"
            raise UserError(f'in {self._path}, "{".".join(place)}" is not {kind}')
