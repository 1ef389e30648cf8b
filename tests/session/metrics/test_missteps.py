import pytest

from ctxwatchd.settings.model import Settings
from ctxwatchd.settings.sections import Health
from tests.support.claude import Transcript
from tests.support.health import signs as signs_by

CART = "/home/dev/shop/cart.py"
NO_MATCH = "String to replace not found in file."


def signs(transcript):
    """With one outdated copy being enough."""
    return signs_by(transcript, Settings(health=Health(confusion_warn=1)))


def begin():
    return Transcript().prompt("Fix the cart.")


@pytest.mark.parametrize(
    ("first", "second", "error"),
    [
        ("pnpm build", "pnpm test", "bash: line 1: pnpm: command not found"),
        ("pnpm build", "pnpm test", "zsh:1: command not found: pnpm"),
        ("cat conf/app.ini", "grep port conf/app.ini", "cat: conf/app.ini: No such file or directory"),
        (
            "python gen.py",
            "python gen.py -v",
            "python: can't open file '/shop/gen.py': [Errno 2] No such file or directory",
        ),
        ("python -m shopctl a", "python -m shopctl b", "/usr/bin/python: No module named shopctl"),
    ],
)
def test_poisoning_fires_when_something_missing_is_used_a_third_time(first, second, error):
    transcript = begin().shell(first, error, code=1).shell(second, error, code=1)
    assert not signs(transcript)

    found = signs(transcript.shell(first, error, code=1))["poisoning"]

    assert (found.value, found.lines) == (1, (5, 6))


def test_poisoning_fires_on_editing_a_file_that_a_read_did_not_find():
    transcript = begin().call("Read", {"file_path": CART}).result("File does not exist.", error=True)

    assert "poisoning" in signs(
        transcript.edit(CART, error="File does not exist.").edit(CART, error="File does not exist.")
    )


def test_trying_again_after_installing_it_is_not_poisoning():
    error = "bash: pnpm: command not found"

    assert not signs(
        begin()
        .shell("pnpm build", error, 127)
        .shell("pnpm build", error, 127)
        .shell("npm i -g pnpm")
        .shell("pnpm build", error, 127)
    )


def test_looking_whether_it_exists_now_is_not_poisoning():
    error = "ls: cannot access 'dist/app.js': No such file or directory"

    assert not signs(
        begin().shell("ls dist/app.js", error, 2).shell("ls dist/app.js", error, 2).shell("ls dist/app.js", error, 2)
    )


def test_a_program_that_misses_something_itself_is_not_poisoning():
    error = "ModuleNotFoundError: No module named 'yaml'"

    assert not signs(begin().shell("pytest", error, 1).shell("pytest", error, 1).shell("pytest -x", error, 1))


def test_confusion_fires_when_an_edit_misses_a_file_that_changed_since_it_was_read():
    found = signs(begin().read(CART).edit(CART, "a", "b").edit(CART, "a", "c", error=NO_MATCH))["confusion"]

    assert (found.value, found.lines) == (1, (3, 6))


def test_confusion_fires_when_the_tool_says_that_the_copy_is_outdated():
    assert "confusion" in signs(begin().read(CART).edit(CART, error="File has been modified since read."))


def test_an_edit_that_misses_a_fresh_copy_or_no_copy_is_not_confusion():
    assert not signs(begin().read(CART).edit(CART, "a", "b").read(CART).edit(CART, "x", "y", error=NO_MATCH))
    assert not signs(begin().read(CART).edit(CART, "a", "b").compact().edit(CART, "a", "c", error=NO_MATCH))
    assert not signs(begin().edit(CART, error="File has not been read yet."))


def test_clash_fires_on_a_correction_that_the_user_repeats():
    correction = "No, don't use npm here. Always use pnpm in this repository."
    transcript = begin().reply().prompt(correction).shell("npm test").reply().turn("Add a footer.")

    assert transcript.prompt(correction).lines in signs(transcript)["clash"].lines


def test_poisoning_follows_a_path_from_one_tool_and_spelling_to_another():
    def read(path):
        return begin().call("Read", {"file_path": path}).result("File does not exist.", error=True)

    cat = "cat src/a.py", "cat: src/a.py: No such file or directory", 1
    run = "python src/a.py", "python: can't open file '/shop/src/a.py': [Errno 2] No such file or directory", 2

    assert "poisoning" in signs(begin().shell(*cat).shell(*run).shell(*cat))
    assert "poisoning" in signs(read("/shop/src/a.py").shell(*cat).shell(*cat))
    assert not signs(read("/shop/lib/a.py").shell(*cat).shell(*cat))


@pytest.mark.parametrize(("prompt", "fires"), [("go on", True), ("I installed it", False), ("try again", False)])
def test_what_is_missing_stays_so_unless_the_user_may_have_supplied_it(prompt, fires):
    failure = "pnpm test", "bash: pnpm: command not found", 127

    assert bool(signs(begin().shell(*failure).shell(*failure).reply().prompt(prompt).shell(*failure))) == fires


@pytest.mark.parametrize(
    ("command", "fires"), [("sed -i s/a/b/ cart.py", True), ("black cart.py", True), ("python cart.py", False)]
)
def test_a_command_that_rewrites_a_file_outdates_its_copy(command, fires):
    assert ("confusion" in signs(begin().read(CART).shell(command).edit(CART, error=NO_MATCH))) == fires


def test_by_default_one_failed_edit_and_a_rename_that_is_taken_back_are_no_sign():
    assert not signs_by(begin().read(CART).edit(CART, "a", "b").edit(CART, "a", "c", error=NO_MATCH))
    assert not signs_by(begin().edit(CART, "a", "b").edit(CART, "b", "a"))
