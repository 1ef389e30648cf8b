import os
import re
import subprocess
from types import SimpleNamespace

import pytest

from ctxwatchd.errors import UserError
from ctxwatchd.install.setup import shell as module
from ctxwatchd.install.setup.shell import files_with_block, offer_shell_line, offer_shell_removal
from tests.support.programs import CTXWATCHD, require
from tests.support.prompts import publish, view

# Each draws the prompt as its shell would, having read the start-up file twice.
DRAW = {
    "bash": (
        ".bashrc",
        "PS1='mine> '\n",
        'PS1="mine> "; . <(tail -n+2 ~/.bashrc); . <(tail -n+2 ~/.bashrc); echo "${PS1@P}"',
    ),
    "zsh": (".zshrc", "PROMPT='mine> '\n", '. <(tail -n+2 ~/.zshrc); print -rP -- "$PROMPT"'),
    "fish": (
        ".config/fish/config.fish",
        'set fish_greeting; function fish_right_prompt; echo -n "mine>$status"; end\n',
        "emit fish_prompt; source ~/.config/fish/conf.d/ctxwatchd.fish; emit fish_prompt; false; fish_right_prompt",
    ),
}


@pytest.fixture(autouse=True)
def with_linuxs_files(monkeypatch):
    monkeypatch.setattr(module, "sys", SimpleNamespace(platform="linux"))


def undo():
    for path in files_with_block():
        offer_shell_removal(path).apply()


@pytest.mark.parametrize("shell", DRAW)
def test_the_gauge_joins_the_users_prompt_off_the_path_and_is_silent_once_uninstalled(
    shell, home, project, monkeypatch
):
    name, theirs, script = DRAW[shell]
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_text(theirs)
    (home / ".local/share/fish/generated_completions").mkdir(parents=True)  # or fish reads every manual page
    program = home / "it's $odd \\ bin" / "ctxwatchd"
    program.parent.mkdir()
    program.symlink_to(CTXWATCHD)
    monkeypatch.setattr(module, "own_program", lambda: [str(program)])
    publish(view(project, 62))

    def draw():
        environment = {"HOME": str(home), "PATH": os.defpath, "TERM": "dumb", "NO_COLOR": "1"}
        environment["PYTHONPATH"] = os.environ.get("PYTHONPATH", "")  # a faked platform comes that way
        command = [require(shell), "-i", "-c", script]
        done = subprocess.run(
            command, cwd=project, env=environment, input="", capture_output=True, text=True, start_new_session=True
        )
        assert "ctxwatchd" not in done.stderr
        return re.sub(r"\x1b\[\?2004.", "", done.stdout).strip()

    offer_shell_line(shell).apply()
    assert draw() == ("mine>1 ctx 62%" if shell == "fish" else "ctx 62% mine>")
    program.unlink()
    assert draw() == ("mine>1" if shell == "fish" else "mine>")


def test_a_linked_file_stays_a_link_with_its_mode_and_bytes(home):
    real = home / "dotfiles/bashrc"
    real.parent.mkdir()
    real.write_bytes(b"alias l=ls\r\nexport A=1")
    real.chmod(0o664)
    (home / ".bashrc").symlink_to(real)

    offer = offer_shell_line("bash")
    assert offer.changes[0] == "change ~/.bashrc (a link to ~/dotfiles/bashrc)"
    assert "export A" not in "".join(offer.changes)
    offer.apply()
    assert b"init bash" in real.read_bytes()
    undo()

    assert (home / ".bashrc").is_symlink()
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (b"alias l=ls\r\nexport A=1", 0o664)


@pytest.mark.parametrize("exported", [True, False])
def test_zdotdir_is_followed_even_if_only_zsh_knows_it(home, monkeypatch, exported):
    require("zsh")
    if exported:
        monkeypatch.setenv("ZDOTDIR", str(home / "z"))
    else:
        (home / ".zshenv").write_text("echo hello\nZDOTDIR=~/z\n")

    offer_shell_line("zsh").apply()
    assert files_with_block() == [home / "z/.zshrc"]
    undo()
    assert not (home / "z/.zshrc").exists()


@pytest.mark.parametrize(("existing", "chosen"), [(".bashrc", ".bash_profile"), (".profile", ".profile")])
def test_macos_gets_the_file_that_a_login_shell_reads_and_none_is_hidden(home, monkeypatch, existing, chosen):
    monkeypatch.setattr(module.sys, "platform", "darwin")
    (home / existing).write_text("A=1\n")

    offer_shell_line("bash").apply()

    assert files_with_block() == [home / chosen]
    done = subprocess.run(["sh", "-c", f'PS1=x; . ~/{chosen}; echo "$?"'], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("0\n", "")


def test_the_users_own_line_is_respected(home):
    (home / ".bashrc").write_text('eval "$(ctxwatchd init bash)"\n')

    assert offer_shell_line("bash").apply is None


@pytest.mark.parametrize(("content", "mode", "cause"), [(b"A=1\n", 0o444, "read-only"), (b"# \xe9\n", 0o644, "UTF-8")])
def test_a_file_that_cannot_be_changed_safely_is_explained(home, content, mode, cause):
    (home / ".bashrc").write_bytes(content)
    (home / ".bashrc").chmod(mode)

    with pytest.raises(UserError, match=f"{cause}.*init --help"):
        offer_shell_line("bash")


def test_a_theme_that_would_draw_over_the_gauge_is_named(home):
    (home / ".bashrc").write_text('eval "$(starship init bash)"\n')

    assert "starship draws your prompt" in offer_shell_line("bash").afterwards[-1]
