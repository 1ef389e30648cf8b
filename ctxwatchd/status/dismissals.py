"""Sessions that the user has taken off the urgent list, each until it changes."""

from collections.abc import Mapping
from contextlib import suppress

from msgspec import Struct, field
from msgspec.structs import replace

from ctxwatchd.session.outcome import mark_of
from ctxwatchd.session.view import View
from ctxwatchd.storage.files import locked
from ctxwatchd.storage.layout import DISMISSED
from ctxwatchd.storage.paths import state_folder
from ctxwatchd.storage.records import Format

_MAX_KEPT = 200


class _Dismissals(Struct):
    version: int = 1
    marks: dict[str, str] = field(default_factory=dict)  # by session id, the oldest first


_FORMAT = Format(_Dismissals, cache=True)


def dismissals() -> dict[str, str]:
    with suppress(OSError):
        return (_FORMAT.read(state_folder() / DISMISSED).value or _Dismissals()).marks
    return {}


def dismiss(view: View) -> None:
    with locked(state_folder()):
        others = [pair for pair in dismissals().items() if pair[0] != view.id]
        marks = dict([*others[1 - _MAX_KEPT :], (view.id, mark_of(view))])
        _FORMAT.write(state_folder() / DISMISSED, _Dismissals(marks=marks))


def with_dismissal(view: View, marks: Mapping[str, str]) -> View:
    is_dismissed = view.id in marks and marks[view.id] == mark_of(view)
    return view if is_dismissed == view.dismissed else replace(view, dismissed=is_dismissed)
