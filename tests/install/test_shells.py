import os
import subprocess
import sys
from pathlib import Path

import pytest

from ctxwatchd.storage.layout import PROMPT
from ctxwatchd.storage.paths import state_folder
from tests.support.prompts import publish, view
from tests.support.shells import INIT, SHELLS, interactive, prompt_in

every_shell = pytest.mark.parametrize("name", SHELLS)


def made(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def enter(shell, home, folder):
    """Changes folder without the test having to quote its name."""
    (home / "next").write_text(str(folder))
    return shell.run('cd "$(cat ~/next)"')


@every_shell
def test_the_prompt_shows_the_fullest_session_of_the_project(name, home):
    publish(view(made(home / "shop"), 62.4), view(home / "shop", 20))

    assert prompt_in(name, made(home / "shop/src")) == "ctx 62%"


@every_shell
def test_the_innermost_project_around_the_real_folder_counts(name, home):
    shop = made(home / "shop")
    publish(view(shop, 62), view(made(shop / "inner"), 7, stuck=True), view(home, 99))
    (home / "link").symlink_to(made(shop / "src/deep"))
    (home / "inner-link").symlink_to(shop / "inner")
    (shop / "out").symlink_to(made(home / "elsewhere"))
    (home.parent / "home-link").symlink_to(home)
    expected = {
        shop: "ctx 62%",
        made(shop / "inner/a"): "ctx 7% stuck",
        made(shop / "inner2"): "ctx 62%",
        made(home / "shop2"): "",
        home / "link": "ctx 62%",
        home / "inner-link/a": "ctx 7% stuck",
        shop / "out": "",
        home: "ctx 99%",
        home.parent / "home-link": "ctx 99%",
        Path("/"): "",
    }

    with interactive(name, home) as shell:
        assert {folder: enter(shell, home, folder) for folder in expected} == expected


@every_shell
def test_a_folder_counts_in_another_letter_case_only_if_it_is_the_same(name, home):
    (home / "probe").touch()
    if not (home / "PROBE").exists():  # stands in for a file system that ignores case
        (home / "Shop").symlink_to(made(home / "shop"))
        publish(view(made(home / "Blog"), 20))
        assert prompt_in(name, made(home / "blog")) == ""
    publish(view(home / "Shop", 62))

    assert prompt_in(name, made(home / "shop/src")) == "ctx 62%"


@every_shell
def test_odd_project_names_are_only_text(name, home):
    names = [
        "*",
        "[a-z]hop",
        "sho?",
        "$(touch PWNED)",
        "`touch PWNED`",
        "(touch PWNED)",
        "a  b ",
        "it's\\n",
        "é 店",
        "-n",
    ]
    publish(*(view(made(home / odd), 10 + number) for number, odd in enumerate(names)))

    with interactive(name, made(home / "shop")) as shell:
        assert shell.prompt == ""
        shown = [enter(shell, home, home / odd) for odd in names]

    assert shown == [f"ctx {10 + number}%" for number in range(len(names))]
    assert not list(home.rglob("PWNED"))


@every_shell
def test_a_damaged_or_forged_file_shows_nothing_and_runs_nothing(name, home):
    header, line = f"ctxwatchd 1 {os.getpid()}\n", f"danger ok below {home}/\n"
    publish()
    contents = [
        "",
        "\0\xff\n\n",
        f"ctxwatchd 2 {os.getpid()}\n5 {line}",
        *(f"ctxwatchd 1 {pid}\n5 {line}" for pid in ["0", "-1", "self", "", "a[$(>PWNED)]"]),
        *(f"{header}{percent} {line}" for percent in ["$(>PWNED)", "a[$(>PWNED)]", "%n", "1234", "\x1b[2J"]),
        f"{header}5 danger ok below\n5\n\n",
    ]

    with interactive(name, home) as shell:
        for content in contents:
            (state_folder() / PROMPT).write_text(content)
            assert shell.run() == "", content
            assert "ctxwatchd" not in shell.output
        (state_folder() / PROMPT).write_text(f"{header}5 {line}")
        assert shell.run() == "ctx 5%"

    assert not (home / "PWNED").exists()


@every_shell
def test_the_prompt_follows_the_daemon_from_before_its_start_to_its_death(name, home):
    shop = made(home / "shop")
    with interactive(name, shop) as shell, subprocess.Popen(["cat"], stdin=subprocess.PIPE) as daemon:
        assert shell.prompt == ""
        publish(view(shop, 30), pid=daemon.pid)
        assert shell.run() == "ctx 30%"
        publish(view(shop, 81), pid=daemon.pid)
        assert shell.run() == "ctx 81%"

        daemon.kill()
        daemon.wait()

        assert shell.run() == ""
        assert "kill" not in shell.output


def test_without_proc_fish_goes_by_the_files_age(home):
    publish(view(home, 30))
    with interactive("fish", home, after="set _ctxwatchd_processes ~/none") as shell:
        assert shell.run() == "ctx 30%"
        os.utime(state_folder() / PROMPT, (0, 0))
        assert shell.run() == ""


@every_shell
def test_a_deleted_working_directory_is_quiet(name, home):
    publish(view(made(home / "shop"), 30))
    (home / "link").symlink_to(made(home / "gone"))
    with interactive(name, home / "link") as shell:
        (home / "gone").rmdir()

        assert shell.run() == ""
        assert "ctxwatchd" not in shell.output


@every_shell
def test_the_state_folder_may_have_any_name(name, home, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "it's \\' a $(touch PWNED) \"folder\"\\"))
    publish(view(home, 30))

    assert prompt_in(name, home) == "ctx 30%"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@every_shell
def test_a_prompt_starts_no_process(name, home):
    def page_faults_of_children():
        return Path(f"/proc/{shell.pid}/stat").read_text().rpartition(")")[2].split()[8]

    publish(view(made(home / "shop"), 62, stuck=True))
    (home / "link").symlink_to(home / "shop")
    with interactive(name, home / "link", after="function fish_title; end" * (name == "fish")) as shell:
        shell.run()
        before = page_faults_of_children()

        assert [shell.run(), shell.run()] == ["ctx 62% stuck"] * 2
        assert page_faults_of_children() == before
        shell.run("env true")
        assert page_faults_of_children() != before


_AS_OLD_BASH = INIT["bash"].replace("init bash", "init bash | sed s/501/9999/")


@pytest.mark.parametrize(
    ("name", "before"),
    [
        ("bash", "PROMPT_COMMAND='seen=\"$? $CTXWATCHD_PROMPT\"; # mine'"),
        ("bash", "PROMPT_COMMAND=('seen=\"$? $CTXWATCHD_PROMPT\"' :)"),
        ("bash", f"PROMPT_COMMAND='seen=\"$? $CTXWATCHD_PROMPT\";'\n{_AS_OLD_BASH}"),
        ("zsh", 'mine() { seen="$? $CTXWATCHD_PROMPT" }; precmd_functions=(mine)'),
    ],
)
def test_existing_hooks_see_the_commands_status_and_the_present_value(name, before, home):
    with interactive(name, home, before=before) as shell:
        publish(view(home, 30))
        shell.run("(exit 7)")

        assert shell.value("$? $seen") == "7 7 ctx 30%"


def test_fish_keeps_its_status(home):
    publish(view(home, 30))
    with interactive("fish", home) as shell:
        shell.run("sh -c 'exit 7' | false")

        assert shell.value("$status $pipestatus") == "1 7 1"


@pytest.mark.parametrize(("name", "hooks"), [("bash", "${PROMPT_COMMAND[*]}"), ("zsh", "$precmd_functions")])
def test_the_hook_is_installed_once(name, hooks, home):
    with interactive(name, home, after=INIT[name]) as shell:
        assert shell.value(hooks).count("_ctxwatchd_prompt") == 1


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("bash", "set -euC -o pipefail; shopt -s failglob extglob; IFS=:; kill() { return 1; }"),
        ("zsh", "setopt no_unset ksh_arrays sh_word_split glob_subst rc_quotes warn_create_global err_return; IFS=:"),
    ],
)
def test_strict_and_unusual_options_do_no_harm(name, options, home):
    with interactive(name, made(home / "a shop"), before=options) as shell:
        assert "ctxwatchd" not in shell.output
        publish(view(home / "a shop", 30), view(home / "another project", 5))

        assert shell.run() == "ctx 30%"
        assert "ctxwatchd" not in shell.output


@pytest.mark.parametrize(
    ("name", "coloured", "plain"),
    [
        ("bash", "\1\x1b[33m\2ctx 62% \1\x1b[1;31m\2stuck\1\x1b[0m\2", "ctx 62% stuck"),
        ("zsh", "%F{yellow}ctx 62%%%f %B%F{red}stuck%f%b", "ctx 62%% stuck"),
        ("fish", "\x1b[33mctx 62% \x1b[1;31mstuck\x1b[0m", "ctx 62% stuck"),
    ],
)
def test_the_coloured_form_uses_each_shells_zero_width_escapes_and_respects_no_color(name, coloured, plain, home):
    publish(view(home, 62, stuck=True))
    with interactive(name, home) as shell:
        assert shell.value("$CTXWATCHD_PROMPT_COLOR") == coloured
        shell.run("set NO_COLOR 1" if name == "fish" else "NO_COLOR=1")
        assert shell.value("$CTXWATCHD_PROMPT_COLOR") == plain


@every_shell
def test_what_needs_the_user_shows_in_any_folder_and_the_level_picks_a_variable(name, home):
    waiting = [view("/a", 5, id=str(number), needs="answer") for number in range(2)]
    publish(
        view(made(home / "shop"), 62),
        *waiting,
        view("/b", 5, needs="limit"),
        view("/c", 5, needs="look", dismissed=True),
    )
    with interactive(name, home) as shell:
        assert shell.value("$CTXWATCHD_ALL") == "2 waiting 1 limited"
        shell.run("cd shop")
        assert (
            shell.value("$CTXWATCHD_PROMPT_HEALTHY|$CTXWATCHD_PROMPT_CAUTION|$CTXWATCHD_PROMPT_DANGER") == "|ctx 62%|"
        )

        (state_folder() / "all.txt").write_text("$(touch ran) %n\n")
        shell.run()
        assert shell.value("$CTXWATCHD_ALL") == ""
