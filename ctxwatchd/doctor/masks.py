"""Makes paths, names and other programs' messages fit for a public bug report."""

import getpass
import os
import re
import socket
from contextlib import suppress
from pathlib import Path

from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.storage.layout import PROJECTS, REPORTS
from ctxwatchd.storage.paths import state_folder
from ctxwatchd.text.clean import label

_MAX_MESSAGE_CHARS = 300
_XDG_VARIABLES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR")
_USUAL_FOLDERS = (".config", ".local/share", ".local/state")
# What a message about the settings repeats from them: a wrong value, a project's pattern, a key that TOML refused.
_QUOTED_SETTINGS = (
    (re.compile(r'projects\."(?!~/work/\*").*"\.'), 'projects."…".'),
    (re.compile(r", not .*"), ""),
    (re.compile(r"watch\.paths\..*: "), "watch.paths: "),
    (re.compile(r"gauge\.models\..*: "), "gauge.models: "),
    (re.compile(r"not valid TOML: .*?(\(at [^()]*\)|$)"), r"not valid TOML \1"),
)
_PROFILE = re.compile(
    r"(/\.?(?:claude|codex|copilot|cursor|gemini|qwen|pi|agent))[-_.\d][^/]*(?=/)"
)  # its name is the user's
_NAMES_IN_NOTE_PATH = re.compile(r"/[^/]*-([0-9a-f]{10})/sessions/[^/]*/")
_COMMAND_OUTCOME = re.compile(r"(exited with status \d+|was ended by signal \d+|did not finish in [\d.]+ s)[a-z ]*$")


class Masks:
    """`folders` maps a path to what stands for it. `names` are the user's and the host's."""

    def __init__(self, folders: dict[str, str], names: dict[str, str], *, reveal: bool = False) -> None:
        self._folders = sorted(folders.items(), key=lambda item: -len(item[0]))
        self._names, self.reveals = names, reveal
        self._projects: dict[str, int] = {}

    def project(self, path: str) -> str:
        return (
            self.path(path) if self.reveals else f"project {self._projects.setdefault(path, len(self._projects) + 1)}"
        )

    def folder(self, path: str, stand_in: str) -> str:
        return self.path(path) if self.reveals and path else stand_in

    @property
    def hid_a_project(self) -> bool:
        return bool(self._projects)

    def path(self, path: str) -> str:
        """Masks one of our folders or an agent's. One that the user chose is shown as its variable, or hidden."""
        for folder, mask in self._folders:
            rest = path.removeprefix(folder)
            is_usual = mask != "~" or rest.startswith(("/.", "/Library/"))
            if rest != path and rest[:1] in ("", "/") and (is_usual or self.reveals):
                return label(mask + (rest if self.reveals else _PROFILE.sub(r"\1-…", rest)), _MAX_MESSAGE_CHARS)
        return label(path, _MAX_MESSAGE_CHARS) if self.reveals else "a folder of your own"

    def stored(self, path: str) -> str:
        """A file in the state directory."""
        if self.reveals:
            return self.path(path)
        folder, name = os.path.split(path)
        if folder.endswith(REPORTS):
            return "A session's report"
        return f"A project's {name}" if f"/{PROJECTS}/" in path.removeprefix(str(state_folder())) else name

    def note(self, path: str) -> str:
        """A note in the state directory, as a pattern that a shell fills in."""
        return self.path(path if self.reveals else _NAMES_IN_NOTE_PATH.sub(r"/*\1/*/*/", path))

    def message(self, text: str) -> str:
        """Masks folders, the user and the host in text that `doctor` did not write itself."""
        for folder, mask in self._folders:
            text = re.sub(rf"{re.escape(folder)}(?![\w.-])", mask, text)
        for name, mask in self._names.items():
            text = re.sub(rf"(?<![\w~]){re.escape(name)}(?!\w)", mask, text)
        return label(text, _MAX_MESSAGE_CHARS)

    def settings_error(self, text: str, path: str) -> str:
        text = text.replace(f"{path}: ", "")
        for quoted, replacement in _QUOTED_SETTINGS:
            text = quoted.sub(replacement, text)
        return label(text, _MAX_MESSAGE_CHARS)

    def command_failure(self, text: str) -> str:
        """Hides even the program's name: users easily put a whole command line there, which may hold a token."""
        found = _COMMAND_OUTCOME.search(text)
        return (
            found[1] if found and "cannot run " not in text else f"cannot be run ({text.rpartition(': ')[2].lower()})"
        )

    def model(self, name: str) -> str:
        """A model's id can be a local path, an ARN with an account number, or a fine-tune named after a company."""
        if self.reveals:
            return label(name)
        return re.sub(r"^(ft:[^:]*):.*", r"\1:…", re.sub(r"\d{9,}", "…", label(name, 200).rpartition("/")[2]))[:80]


def masks_for_this_machine(*, reveal: bool) -> Masks:
    home = Path.home()
    folders: dict[str, str] = {}
    for name in (*_XDG_VARIABLES, *(name for agent in AGENTS.values() for name in agent.folder_variables)):
        value = os.path.expanduser(os.environ.get(name, "")).rstrip("/")
        if os.path.isabs(value) and Path(value) not in (home / usual for usual in _USUAL_FOLDERS) and not reveal:
            folders |= dict.fromkeys((value, os.path.realpath(value)), f"${name}")
    if home != Path("/"):
        folders |= dict.fromkeys((str(home), os.path.realpath(home)), "~")
    host = socket.gethostname()
    names = dict.fromkeys((host, host.partition(".")[0]), "<host>")
    with suppress(KeyError, OSError):
        names[getpass.getuser()] = "<user>"
    return Masks(folders, {name: mask for name, mask in names.items() if name}, reveal=reveal)
