"""The places that `layout` names, as `Path`, and names that are safe in them."""

import re
from functools import lru_cache
from pathlib import Path

from ctxwatchd.storage import layout
from ctxwatchd.storage.projects import current_path, folder_name
from ctxwatchd.text.clean import digest

_path = lru_cache(maxsize=2)(Path)  # every round asks for two folders, and pathlib is slow


def config_file() -> Path:
    return Path(layout.config_folder(), "config.toml")


def state_folder() -> Path:
    return _path(layout.state_folder())


def vocabulary_file() -> Path:
    # Data and not cache: it is never fetched again by itself, so no cleaner may take it.
    return _path(f"{layout.data_folder()}/cl100k_base.tiktoken")


def project_folder(project: str | None) -> Path:
    """The documents of one project, in the state directory."""
    return state_folder() / f"{layout.PROJECTS}/{folder_name(project and current_path(project))}"


def session_key(agent: str, session_id: str) -> str:
    """Names a session in the database and among its project's notes."""
    return f"{agent}-{file_name(session_id)}"


def with_tilde(text: object) -> str:
    """For people: the text with the home folder as `~`."""
    return re.sub(rf"(?<![^\s(`]){re.escape(str(Path.home()))}/", "~/", str(text))


def file_name(text: str) -> str:
    """A name that cannot leave its folder, for an id that a transcript chose."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", text)[:100]
    return name if name == text and name else f"{name}-{digest(text)[:8]}"
