"""Writes settings as commented TOML. `config.example.toml` is this, for the defaults."""

import json
from collections.abc import Mapping
from typing import Any

from ctxwatchd.settings.model import Overrides, Settings
from ctxwatchd.settings.sections import Section

_HEADER = """\
# Settings of ctxwatchd. All are optional; `ctxwatchd config path` says where this file belongs.
# A variable such as CTXWATCHD_THRESHOLDS__DANGER=85 overrides the file.
"""
_PROJECTS = f"""
# A project may override these sections: {", ".join(Overrides.model_fields)}.
# [projects."~/work/*".thresholds]
# danger = 70
"""


def as_toml(settings: Settings) -> str:
    text = _HEADER
    for name, section in settings:
        if name == "projects":
            continue
        text += f"\n# {section.__doc__}\n[{name}]\n"
        for key, field in type(section).model_fields.items():
            # Setting this one has an effect even with the default's value, so a copy of the text must not.
            is_unset = (name, key) == ("files", "note") and key not in section.model_fields_set
            text += f"# {field.metadata[-1]}\n{'# ' * is_unset}{_line(key, getattr(section, key))}\n"
    text += _PROJECTS
    for pattern, table in settings.projects.items():
        for name, values in table.named().items():
            text += f"\n[projects.{_value(pattern)}.{name}]\n"
            text += "".join(f"{_line(key, value)}\n" for key, value in values.items())
    return text


def _line(key: str, value: Any) -> str:
    """A push address holds a token, and this is printed."""
    return f"# push: {len(value)} set, and not shown" if key == "push" and value else f"{key} = {_value(value)}"


def _value(value: Any) -> str:
    if isinstance(value, Section):
        value = dict(value)
    if isinstance(value, Mapping):
        pairs = ", ".join(f"{_value(key)} = {_value(item)}" for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value, ensure_ascii=False)
