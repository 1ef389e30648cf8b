"""`watch.exclude` for the quick commands, which cannot afford to load the settings."""

import json
import os

from ctxwatchd.storage.layout import config_folder

_VARIABLE, _SECTION_VARIABLE = "CTXWATCHD_WATCH__EXCLUDE", "CTXWATCHD_WATCH"


def is_excluded(folder: object) -> bool:
    """Ask only when there is something to store or to say. Settings that cannot be read exclude nothing."""
    if not isinstance(folder, str) or not (patterns := _patterns()):
        return False
    from ctxwatchd.settings import exclusion
    from ctxwatchd.settings.patterns import expanded

    return exclusion.is_excluded(list(map(expanded, patterns)), folder)


def _patterns() -> list[str]:
    from ctxwatchd.errors import UserError

    path, section = os.path.join(config_folder(), "config.toml"), os.environ.get(_SECTION_VARIABLE, "")
    try:
        if os.environ.get(_VARIABLE):
            found = json.loads(os.environ[_VARIABLE])
        elif '"exclude"' in section:
            found = json.loads(section)["exclude"]
        elif os.path.exists(path):
            from ctxwatchd.settings.file import read_config

            found = read_config(path)["watch"]["exclude"]
        else:
            return []
        return [pattern for pattern in found if isinstance(pattern, str)] if isinstance(found, list) else []
    except (UserError, ValueError, LookupError, TypeError):
        return []
