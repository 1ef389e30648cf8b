"""Looks things up in `models.toml`."""

import re
import tomllib
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path

import msgspec

from ctxwatchd.agents import catalogue
from ctxwatchd.session.capacity import Trigger


class ModelRow(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    match: tuple[str, ...]
    window: int
    family: str = ""
    agent: str = ""


class _TriggerRow(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    agent: str
    match: tuple[str, ...] = ("*",)
    window: int | None = None
    before: str = ""
    foreign: bool | None = None
    stated: bool | None = None
    share: float = 1.0
    reserve: int = 0
    cap: int | None = None


class _Table(msgspec.Struct, frozen=True):
    models: tuple[ModelRow, ...]
    triggers: tuple[_TriggerRow, ...]
    families: dict[str, str]
    scales: dict[str, float]
    overheads: dict[str, int]


@cache
def _table() -> _Table:
    return msgspec.convert(tomllib.loads(Path(__file__).with_name("models.toml").read_text("utf-8")), _Table)


@lru_cache(maxsize=256)
def model_row(agent: str, model: str) -> ModelRow | None:
    row = next((row for row in _table().models if row.agent in ("", agent) and _matches(model, row.match)), None)
    window = catalogue.window_of(model) if model and not row else None
    return ModelRow((model,), window) if window else row


def is_foreign(agent: str, model: str) -> bool:
    """Whether the agent is made for other models, and so only guesses this one's window."""
    row, own = model_row(agent, model), _table().families.get(agent)
    return bool(own and model) and (row is None or row.family != own)


@lru_cache(maxsize=256)
def default_trigger(agent: str, model: str, window: int, client_version: str, *, stated: bool = False) -> Trigger:
    """`stated` is whether the client is known to go by this window."""
    for row in _table().triggers:
        if row.foreign not in (None, is_foreign(agent, model)) or row.stated not in (None, stated):
            continue
        in_time = not row.before or () < _numbers(client_version) < _numbers(row.before)
        if row.agent == agent and row.window in (None, window) and in_time and _matches(model, row.match):
            return Trigger(row.share, row.reserve, row.cap)
    return Trigger()


def scale(agent: str, model: str) -> float:
    row, scales = model_row(agent, model), _table().scales
    return scales.get(row.family if row else "", scales["other"])


def overhead(agent: str) -> int:
    return _table().overheads.get(agent, _table().overheads["other"])


def _matches(model: str, patterns: tuple[str, ...]) -> bool:
    # People and gateways write "Opus 4.7" and "claude-opus-4.7" for claude-opus-4-7.
    spelled = model.lower().replace(" ", "-")
    return any(fnmatchcase(name, pattern) for pattern in patterns for name in (spelled, spelled.replace(".", "-")))


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"\d{1,9}", version)[:3])
