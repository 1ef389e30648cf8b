"""Where ctxwatchd keeps its own files."""

import os
import re
from functools import lru_cache
from pathlib import Path

import platformdirs

from ctxwatchd.storage.projects import folder_name
from ctxwatchd.storage.shared import PROJECTS
from ctxwatchd.text.clean import digest

_APP = "ctxwatchd"


def config_file() -> Path:
    return platformdirs.user_config_path(_APP) / "config.toml"


def state_folder() -> Path:
    return _located(_circumstances())[0]


def vocabulary_file() -> Path:
    # Data and not cache: it is never fetched again by itself, so no cleaner may take it.
    return _located(_circumstances())[1]


def _circumstances() -> tuple[str | None, ...]:
    return tuple(map(os.environ.get, ("HOME", "XDG_STATE_HOME", "XDG_DATA_HOME")))


@lru_cache(maxsize=1)
def _located(_: tuple[str | None, ...]) -> tuple[Path, Path]:
    """Remembered, because every round asks and platformdirs works it out anew."""
    return platformdirs.user_state_path(_APP), platformdirs.user_data_path(_APP) / "cl100k_base.tiktoken"


def project_folder(project: str | None) -> Path:
    """The documents of one project, in the state directory."""
    return state_folder() / f"{PROJECTS}/{folder_name(project)}"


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
