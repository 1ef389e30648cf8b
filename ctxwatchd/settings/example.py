"""Writes settings as commented TOML. `config.example.toml` is this, for the defaults."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields, is_dataclass
from typing import Any, get_type_hints

from ctxwatchd.settings.sections import PROJECT_SECTIONS, Settings

_HEADER = """\
# Settings of ctxwatchd. All are optional; `ctxwatchd config path` says where this file belongs.
# A variable such as CTXWATCHD_THRESHOLDS__DANGER=85 overrides the file.
"""
_PROJECTS = f"""
# A project may override these sections: {", ".join(PROJECT_SECTIONS)}.
# [projects."~/work/*".thresholds]
# danger = 70
"""


def as_toml(settings: Settings) -> str:
    text = _HEADER
    for part in fields(settings):
        section = getattr(settings, part.name)
        if part.name == "projects":
            continue
        text += f"\n# {section.__doc__}\n[{part.name}]\n"
        hints = get_type_hints(type(section), include_extras=True)
        for key in fields(section):
            text += f"# {hints[key.name].__metadata__[-1]}\n{key.name} = {_value(getattr(section, key.name))}\n"
    text += _PROJECTS
    for pattern, sections in settings.projects.items():
        for name, values in sections.items():
            text += f"\n[projects.{_value(pattern)}.{name}]\n"
            text += "".join(f"{key} = {_value(value)}\n" for key, value in values.items())
    return text


def _value(value: Any) -> str:
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, Mapping):
        pairs = ", ".join(f"{_value(key)} = {_value(item)}" for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value, ensure_ascii=False)
