"""Finds a shell's start-up file, and offers to add our block or take it out."""

import os
import pwd
import re
import sys
from contextlib import suppress
from pathlib import Path

from ctxwatchd.errors import UserError
from ctxwatchd.install.hooks.changes import FileChange, is_writable, read_text
from ctxwatchd.install.hooks.plan import own_program
from ctxwatchd.install.service.plan import ask
from ctxwatchd.install.setup import shell_block
from ctxwatchd.install.setup.offer import Offer, describe_changes
from ctxwatchd.quick.init import SHELLS
from ctxwatchd.storage.paths import with_tilde

_LOGIN_FILES = (".bash_profile", ".bash_login", ".profile")  # bash reads only the first that exists
_PROMPT_THEMES = re.compile(r"(?m)^[^#\n]*?(starship|powerlevel10k|oh-my-posh)")
_BY_HAND = "`ctxwatchd init --help` shows the line to add yourself"


def login_shell() -> str:
    with suppress(KeyError):
        return Path(os.environ.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell).name
    return ""


def startup_files(shell: str) -> list[Path]:
    """Where our block can be. A new one goes into the first."""
    home = Path.home()
    if shell == "zsh":
        return list(dict.fromkeys([_zsh_folder() / ".zshrc", home / ".zshrc"]))
    if shell == "fish":
        config = os.environ.get("XDG_CONFIG_HOME", "")
        fish = (Path(config) if os.path.isabs(config) else home / ".config") / "fish"
        return [fish / "conf.d/ctxwatchd.fish", fish / "config.fish"]
    login = sorted((home / name for name in _LOGIN_FILES), key=lambda path: not os.path.exists(path))
    # Terminals on macOS start login shells, which do not read .bashrc.
    return [*login, home / ".bashrc"] if sys.platform == "darwin" else [home / ".bashrc", *login]


def files_with_block() -> list[Path]:
    found = (path for shell in SHELLS for path in startup_files(shell) if shell_block.has_block(_peek(path)))
    return list({os.path.realpath(path): path for path in found}.values())


def file_with_own_line(shell: str) -> Path | None:
    return next((path for path in startup_files(shell) if shell_block.has_own_line(_peek(path))), None)


def offer_shell_line(shell: str) -> Offer:
    if shell not in SHELLS:
        return Offer(f"There is none for {shell or 'your shell'}. Name one with --shell: {', '.join(SHELLS)}.")
    if own := file_with_own_line(shell):
        return Offer(f"{with_tilde(own)} has your own `ctxwatchd init` line, which stays as it is.")
    files = startup_files(shell)
    path = next((path for path in files if shell_block.has_block(_peek(path))), files[0])
    try:
        before = read_text(path)
        after = shell_block.with_block(before, shell_block.block_for(shell, own_program(), Path.home()))
        if after == before:
            return Offer(f"Already in {with_tilde(path)}.")
        change = _change(path, before, after)
    except shell_block.DamagedBlockError:
        raise _damaged(path) from None
    except UserError as error:
        raise UserError(f"{error}; {_BY_HAND}") from error
    afterwards = ["It shows in new shells, inside a project that has a live session."]
    if shell != "fish" and (theme := _PROMPT_THEMES.search(after)):
        afterwards.append(f"{theme[1]} draws your prompt, so add $CTXWATCHD_PROMPT to it as a segment.")
    summary = f"Shows `ctx 62%` in your {shell} prompt. Drawing it starts no process."
    return Offer(summary, change.apply, "Add it?", describe_changes([change]), afterwards=afterwards)


def offer_shell_removal(path: Path) -> Offer:
    before = read_text(path) or ""
    try:
        after = shell_block.without_block(before)
    except shell_block.DamagedBlockError:
        raise _damaged(path) from None
    change = _change(path, before, "" if after is None and path.is_symlink() else after)
    return Offer("", change.apply, "Remove it?", describe_changes([change]))


def _change(path: Path, before: str | None, after: str | None) -> FileChange:
    if not is_writable(path):
        raise UserError(f"{path} is read-only")
    return FileChange(path, before, after, path.parent)


def _damaged(path: Path) -> UserError:
    return UserError(f"one of the two ctxwatchd markers in {path} is missing; remove the rest of the block yourself")


def _zsh_folder() -> Path:
    """ZDOTDIR is often set in .zshenv and not exported, so that only zsh itself knows it."""
    folder = os.environ.get("ZDOTDIR", "")
    if not folder:
        answered, text = ask("zsh", "-c", 'printf "\\n%s" "$ZDOTDIR"')
        folder = text.rpartition("\n")[2] if answered else ""
    return Path(folder) if os.path.isabs(folder) else Path.home()


def _peek(path: Path) -> str:
    """For searching only, so any encoding will do."""
    with suppress(OSError):
        if path.is_file():
            return path.read_text("utf-8", "replace")
    return ""
