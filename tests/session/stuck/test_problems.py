"""Pairs of cases on either side of a line: work that only looks like being stuck, and the stuck work next to it."""

import pytest

from tests.support.work import GREEN, PROJECT, RED, Work

STRIKES = ["three-strikes"]
TRACEBACK = 'Traceback (most recent call last):\n  File "{}", line 3, in <module>\nImportError: cannot import name old'


def alerting_try(step, tries=8):
    """The try at which the first alert comes, or None. `step` makes one, given the work and its index."""
    work = Work(restarts=True)
    for index in range(tries):
        step(work, index)
        if work.alerts:
            return index + 1
    return None


def with_edits(command, output, code=1):
    return alerting_try(lambda work, _: work.tries(1, command, output, code))


def unchanged(commands, output, code=1):
    return alerting_try(lambda work, index: work.shell(commands[index], output, code), len(commands))


class TestFigures:
    @pytest.mark.parametrize(
        ("command", "output"),
        [
            ("pytest --cov", "FAIL Required test coverage of 90% not reached. Total coverage: {up}.00%\n9 passed"),
            ("npx jest --coverage", 'Jest: "global" coverage threshold for lines (90%) not met: {up}%'),
            ("npm run lint", "✖ {down} problems (0 errors, {down} warnings)\n\nESLint found too many warnings."),
            ("black --check .", "Oh no!\n{down} files would be reformatted."),
            ("./run_tests.sh", "Passed {up}/99 tests"),
            ("rubocop", "12 files inspected, {down} offenses detected"),
        ],
    )
    def test_one_that_keeps_moving_is_headway_and_one_that_stands_is_not(self, command, output):
        def moving(work, index):
            work.tries(1, command, output.format(up=60 + index, down=60 - index))

        assert alerting_try(moving) is None
        assert with_edits(command, output.format(up=60, down=60)) == 3

    def test_a_pause_now_and_then_does_not_add_up(self):
        passed = (10, 10, 15, 20, 20, 25, 30, 30)

        assert alerting_try(lambda work, index: work.tries(1, "./check.sh", f"Passed {passed[index]}/50")) is None

    def test_one_that_goes_back_and_forth_is_no_headway(self):
        assert alerting_try(lambda work, index: work.tries(1, "./check.sh", f"Passed {10 + index % 2}/50")) == 4

    @pytest.mark.parametrize(
        "output",
        [
            "Error: no reply after {} seconds",
            "[{}/90] Linking went wrong",
            "2026/01/{} the total is off",
            "downloading {}%\nthe checksum is off",
        ],
    )
    def test_a_time_or_a_step_is_no_figure(self, output):
        assert alerting_try(lambda work, index: work.tries(1, "./go.sh", output.format(10 + index))) == 3


@pytest.mark.parametrize(
    "commands",
    [
        ("cargo test", "RUST_BACKTRACE=1 cargo test", "RUST_BACKTRACE=full cargo test -- --nocapture"),
        ("make", "make V=1", "make VERBOSE=1"),
        ("pytest", "pytest -l", "pytest -xvs --tb=long -W ignore"),
        ("python a.py", "LOG_LEVEL=debug python a.py", "PYTHONUNBUFFERED=1 NO_COLOR=1 python a.py"),
    ],
)
def test_asking_for_more_output_is_no_new_try(commands):
    assert unchanged(commands, "Error: no total") is None


@pytest.mark.parametrize(
    "commands",
    [
        ("make", "make CC=clang", "make CC=gcc"),
        ("./a.sh", "LOGIN=a ./a.sh", "CATALOG=b ./a.sh"),
        ("pip install pg==2.1", "pip install pg==2.2", "pip install 'pg<2'"),
        ("npm i pg@1", "npm i pg@2", "npm i pg"),
    ],
)
def test_another_setting_or_version_is_a_new_try(commands):
    assert unchanged(commands, "Error: no total") == 3


class TestBatchWork:
    @pytest.mark.parametrize(
        ("command", "output", "file"),
        [
            ("npx eslint {}", "  3:7  error  'x' is never used  no-unused-vars", "src/f{}.ts"),
            ("go build ./...", "{}:12:3: undefined: OldName", "pkg/p{}/handler.go"),
            ("python app.py", TRACEBACK, "module{}.py"),
        ],
    )
    def test_the_same_message_in_one_file_after_another(self, command, output, file):
        def fixing(work, index):
            path = file.format(index)
            work.shell(command.format(path), output.format(path), 1).edit(f"{PROJECT}/{path}")

        assert alerting_try(fixing) is None
        assert alerting_try(lambda work, index: fixing(work, index // 2)) is None
        assert alerting_try(lambda work, _: fixing(work, 0)) == 3

    def test_a_path_in_another_spelling_is_the_same_file(self):
        paths = ("app/a.py", f"{PROJECT}/app/a.py", "./app/a.py")

        assert alerting_try(lambda work, index: work.tries(1, "python app/a.py", TRACEBACK.format(paths[index]))) == 3

    def test_a_rebase_that_conflicts_at_one_commit_after_another(self):
        output = "CONFLICT (content): Merge conflict in cart.py\nerror: could not apply a1b2c3{}... Tidy"

        assert alerting_try(lambda work, index: work.tries(1, "git rebase --continue", output.format(index))) is None
        assert with_edits("git rebase main", output.format(0)) == 3

    def test_a_fresh_script_for_each_attempt_is_no_batch(self):
        def attempt(work, index):
            work.edit(f"{PROJECT}/try{index}.py").shell(f"python try{index}.py", TRACEBACK.format(f"try{index}.py"), 1)

        assert alerting_try(attempt) == 3

    def test_one_script_after_another(self):
        assert unchanged([f"python job{index}.py" for index in range(8)], "ModuleNotFoundError: No module") is None

    def test_a_tool_that_finds_nothing_at_one_path_after_another(self):
        def look(work, index):
            work.call("other", "", "Error: 404 Not Found", "failed", name="get_file", given=f"{index}.md")

        assert alerting_try(look) is None
        assert alerting_try(lambda work, _: look(work, 0)) == 3


class TestOldFailures:
    @pytest.mark.parametrize(
        "remark",
        [
            "That one failure is a known flaky test, so I will ignore it.",
            "It also fails on main.",
            "This failure is unrelated to my changes.",
            "The remaining failures are not related to the footer.",
            "That test was already broken before my change.",
            "I will break it on purpose, to see that the test catches it.",
        ],
    )
    def test_one_that_is_set_aside_stays_silent(self, remark):
        assert Work().tries(1).say(remark).tries(10).alerts == []

    @pytest.mark.parametrize(
        "remark",
        [
            "So the bug is unrelated to rounding; it must be the tax table.",
            "This is not a pre-existing failure; my change caused it.",
            "The error is not caused by the cache.",
            "Let me check whether it also fails on main.",
            "Now I will fix the flaky test.",
            "The test fails as expected.",
        ],
    )
    def test_debugging_talk_sets_nothing_aside(self, remark):
        assert Work().tries(1).say(remark).tries(2).alerts == STRIKES

    def test_taking_it_back_or_working_on_the_test_counts_again(self):
        def set_aside():
            return Work().tries(1).say("That failure is pre-existing.")

        assert set_aside().say("No, my change broke it.").tries(2).alerts == STRIKES
        work = set_aside()
        for _ in range(2):
            work.edit(f"{PROJECT}/tests/test_cart.py").shell("pytest", RED, 1)
        assert work.alerts == STRIKES

    def test_one_that_stays_red_through_other_tasks(self):
        def task(work, index):
            work.prompt(f"Add a footer to page {index}").tries(3 if index else 1).say("Done.")

        assert alerting_try(task) is None

    @pytest.mark.parametrize(
        "prompt", ["still failing", "go on", "Look at the cart module closely", "Same error here", "Do step two"]
    )
    def test_one_that_the_user_keeps_asking_about(self, prompt):
        assert alerting_try(lambda work, _: work.prompt(prompt).tries(1).say("Done.")) == 3

    def test_committing_over_it_accepts_it_but_committing_an_attempt_does_not(self):
        assert alerting_try(lambda work, _: work.tries(1).shell("git commit -am step")) is None
        assert alerting_try(lambda work, _: work.edit().shell("git commit -am try").shell("pytest", RED, 1)) == 3


class TestCleanExit:
    @pytest.mark.parametrize(
        ("command", "output"),
        [
            ("pip install a", "ERROR: pip's resolver does not take all into account.\nSuccessfully installed a"),
            ("python train.py", "ERROR:root:could not find GPU\nepoch 1"),
            ("./build.sh", "bash: /etc/profile.d/x.sh: No such file or directory\n12 pages"),
            ("npm run build | tail -5", "Failed to load source map for x.js\nDone in 2.1s"),
        ],
    )
    def test_an_error_that_the_program_got_past_is_noise(self, command, output):
        assert with_edits(command, output, 0) is None

    @pytest.mark.parametrize(
        ("command", "output"),
        [
            ("node a.js", "TypeError: x is not a function\n    at main (a.js:3:1)"),
            ("psql -f a.sql", 'ERROR:  relation "a" does not exist\nLINE 1: select * from a\n        ^'),
            ("curl -i localhost/a", "HTTP/1.1 500 Oops\nServer: x\n\nsorry"),
            ("./a.sh; echo 'Done in all'", "Error: no bucket\nDone in all"),
            ("python a.py | tail -3", '  File "a.py", line 3\nsqlalchemy.exc.NoResultFound: No row was found'),
            ("make build | tail", "make: *** No rule to make target 'build'.  Stop."),
            ("ctest | tail", "80% tests passed, 1 tests failed out of 5\nThe following tests FAILED:"),
            ("pdflatex a | tail", "! Undefined control sequence.\nl.12\n!  ==> Fatal error occurred, no output!"),
        ],
    )
    def test_an_error_that_ends_the_output_is_a_failure(self, command, output):
        assert with_edits(command, output, 0) == 3


@pytest.mark.parametrize(
    ("command", "output", "alerts_at"),
    [
        ("timeout 5 python app.py", " * Running on http://127.0.0.1:5000", None),
        ("timeout 10 cargo run", "Listening on 3000", None),
        ("timeout 5 python app.py", "migration started", 3),
        ("timeout 60 npm test", "Listening on 3000", 3),
    ],
)
def test_a_server_that_starts_and_is_cut_off_did_not_hang(command, output, alerts_at):
    assert with_edits(command, output, 124) == alerts_at


@pytest.mark.parametrize(
    ("command", "output", "code"),
    [
        ("nc -z localhost 5432", "", 1),
        ("squeue -u dev", "123 gpu train R", 0),
        ("aws cloudformation describe-stacks", "{}", 0),
        ("./state.sh", "IN_PROGRESS", 0),
        ("docker ps", "db Up", 0),
        ("cat progress.txt", "running", 0),
    ],
)
def test_polling_needs_no_sleep(command, output, code):
    assert unchanged([command] * 8, output, code) is None


def test_a_status_script_that_crashes_is_not_being_polled():
    assert unchanged(["python status.py"] * 8, "KeyError: 'a'") == 3
    assert unchanged(["python status.py"] * 8, "ConnectionRefusedError: [Errno 111]") is None


@pytest.mark.parametrize("command", ["git bisect bad", "git checkout HEAD~{}", "git checkout a1b2c3{}"])
def test_searching_the_history_is_no_try(command):
    assert (
        alerting_try(lambda work, index: work.shell(command.format(index), f"At {index}").shell("pytest", RED, 1))
        is None
    )


def test_another_http_status_is_another_error():
    assert alerting_try(lambda work, index: work.tries(1, "curl -si a/x | head -1", f"HTTP/1.1 40{index}", 0)) is None


def test_a_bare_count_is_solved_by_another_runner():
    def cycle(work, _):
        work.tries(1, "npm test | tail -3", "Tests: 1 failed, 3 passed", 0)
        work.tries(1, "npx jest cart | tail -3", "Tests: 4 passed", 0)

    assert alerting_try(cycle) is None


@pytest.mark.parametrize("command", ["pytest --collect-only", "pytest --co -q", "npx jest --listTests"])
def test_listing_the_tests_solves_nothing(command):
    assert alerting_try(lambda work, _: work.tries(1).shell(command, "5 tests")) == 3


@pytest.mark.parametrize(("command", "output"), [("npm test", "FAIL"), ("sed -i s/a/b/ x", "sed: bad command code")])
def test_the_least_output_alerts_on_the_third_try(command, output):
    assert with_edits(command, output) == 3


@pytest.mark.parametrize(("edited", "alerts_at"), [("src/a.ts", 3), ("types.ts", 5)])
def test_a_type_error_in_a_file_that_was_not_touched_takes_five_tries(edited, alerts_at):
    error = "src/a.ts(1,5): error TS2322: Type 'string' is not assignable to type 'Invoice'."

    assert alerting_try(lambda work, _: work.edit(f"{PROJECT}/{edited}").shell("npx tsc", error, 2)) == alerts_at


@pytest.mark.parametrize("file", ["/tmp/a.txt", "test-output.txt", "run.log"])
def test_a_run_is_judged_by_the_file_that_it_wrote(file):
    def run(work, output):
        work.edit().shell(f"pytest > {file} 2>&1; echo done", "done").shell(f"tail -20 {file}", output)

    assert alerting_try(lambda work, _: run(work, RED)) == 3
    assert alerting_try(lambda work, index: run(work, GREEN if index % 2 else RED)) is None


@pytest.mark.parametrize(("kind", "name"), [("delegate", "Agent"), ("other", "mcp__code__replace_symbol")])
def test_a_subagent_or_another_editing_tool_makes_a_new_try(kind, name):
    def step(work, index):
        work.call(kind, f"fix {index}", "OK", name=name).shell(f"pytest | tail -{20 + index}", RED)

    assert alerting_try(step) == 3


def test_a_file_written_again_after_git_restored_it_alerts_the_third_time():
    assert alerting_try(lambda work, _: work.shell("git restore cart.py").busy(1).edit(old="", new="x = 1")) == 3


def test_a_switch_that_is_turned_on_and_off_while_the_work_goes_on_is_no_loop():
    assert alerting_try(lambda work, _: work.edit(old="off", new="on").edit(old="on", new="off").edit()) is None


@pytest.mark.parametrize(
    "remark",
    [
        "Actually, wait. That's not right. Let me revert that.",
        "Let me go back to the original approach.",
        "This is just a guess.",
        "Not sure about this one.",
        "I'll assume the API returns JSON, but I can't verify it.",
    ],
)
def test_guessing_and_backtracking_are_logged(remark):
    assert [episode.kind for episode in Work().say(remark).detectors.episodes] == ["uncertainty"]
