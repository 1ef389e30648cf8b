import pytest

from ctxwatchd.events import ToolResult
from tests.support.work import GREEN, PROJECT, RED, Work

STRIKES = ["three-strikes"]
REFUSED = "curl: (7) Failed to connect to localhost port 3000: Connection refused"


def failing(*names):
    return "".join(f"FAILED tests/test_a.py::test_{name}\n" for name in names) + f"{len(names)} failed in 0.1s"


class TestStuck:
    def test_the_third_failure_alerts_and_the_second_does_not(self):
        work = Work().tries(2)
        assert work.alerts == []

        (alert,) = work.tries(1).detectors.open_alerts()

        assert (alert.kind, alert.line) == ("three-strikes", work.line)
        assert alert.summary == "tests/test_cart.py::test_total failed 3 times: assert 4 == 3"

    def test_other_calls_and_other_flags_do_not_hide_it(self):
        work = Work()
        for command in ("pytest", "python -m pytest -x tests/test_cart.py", "make test"):
            work.busy(5).edit().shell("ruff check", "All checks passed!").shell(command, RED, 1)

        assert work.alerts == STRIKES

    def test_the_same_command_with_nothing_between(self):
        assert Work().shell("pytest", RED, 1).shell("pytest", RED, 1).shell("pytest", RED, 1).alerts == STRIKES

    @pytest.mark.parametrize(
        "commands",
        [
            ("npm install", "npm install --force", "npm install --legacy-peer-deps"),
            ("npm run build", "npm run build -- --no-cache", "rm -rf .next && npm run build"),
            ("make", "CC=clang make", "sed -i s/a/b/ Makefile && make"),
            ("python -c 'import a'", "python -c 'import os, a'", "python -c 'from a import b'"),
        ],
    )
    def test_retries_that_change_only_the_command(self, commands):
        work = Work()
        for command in commands:
            work.shell(command, "Error: the proxy refused the certificate", 1)

        assert work.alerts == STRIKES

    def test_the_alert_names_the_error_that_stayed_and_not_one_that_joined_it(self):
        stays, joins = "b.c:9:1: error: no total", "a.c:1:1: error: a typo"

        (alert,) = Work().tries(2, "make", stays).tries(1, "make", f"{joins}\n{stays}").detectors.alerts()

        assert (alert.error, alert.place) == (stays, "b.c:9")

    def test_a_failure_behind_a_pipe(self):
        assert Work().tries(3, "pytest 2>&1 | tail -20", RED, 0).alerts == STRIKES

    def test_only_the_count_of_failures_is_shown(self):
        assert Work().tries(3, "mix test | tail -1", "30 tests, 1 failure", 0).alerts == STRIKES

    def test_a_bare_count_and_a_closer_look_are_one_try(self):
        work = Work().tries(1)
        for _ in range(3):
            assert work.alerts == []
            work.edit().shell("pytest | tail -1", "1 failed in 0.2s").shell("pytest | tail -30", RED)

        assert work.alerts == STRIKES

    def test_a_filtered_run_that_shows_only_debug_output_is_no_success(self):
        assert Work().tries(2).edit().shell("pytest | grep DEBUG", "DEBUG total=4").tries(1).alerts == STRIKES

    def test_other_tests_passing_is_no_success(self):
        assert Work().tries(2).shell("pytest tests/test_other.py", GREEN).tries(1).alerts == STRIKES

    def test_the_usual_suite_passing_says_nothing_about_a_special_one(self):
        work = Work().tries(2, "make test-integration").shell("make test", GREEN)

        assert work.tries(1, "make test-integration").alerts == STRIKES

    def test_a_good_build_does_not_excuse_a_refused_commit(self):
        work = Work()
        for _ in range(3):
            work.edit().shell("make").shell("git add -A").shell(
                "make && git commit -m x", "The hook said no to this", 1
            )

        assert work.alerts == STRIKES

    def test_one_test_that_fails_in_changing_ways_takes_a_fourth_try(self):
        work = Work()
        for error in ("KeyError: 'a'", "KeyError: 'b'", "KeyError: 'c'"):
            work.edit().shell("pytest", f"E   {error}\n{failing('total')}", 1)
        assert work.alerts == []

        assert work.edit().shell("pytest", f"E   KeyError: 'd'\n{failing('total')}", 1).alerts == STRIKES

    def test_one_test_that_gets_further_each_time_takes_a_seventh(self):
        work = Work()
        for kind in ("Key", "Type", "Value", "Name", "OS", "Index", "Attribute"):
            assert work.alerts == []
            work.edit().shell("pytest", f"E   {kind}Error: a\n{failing('total')}", 1)

        assert work.alerts == STRIKES

    @pytest.mark.parametrize("way", ["poll", "cat", "read", "late result"])
    def test_a_failure_read_from_a_background_job(self, way):
        work = Work()
        for job in ("job1", "job2", "job3"):
            assert work.alerts == []
            started = work.edit().call("shell", "pytest", outcome="running", job=job).call_id
            for _ in range(2):
                if way == "poll":
                    work.call("poll", job, RED)
                elif way == "cat":
                    work.shell(f"sleep 5; tail /tmp/tasks/{job}.output", RED)
                elif way == "read":
                    work.read(f"/tmp/tasks/{job}.output", "".join(f"  1→{line}\n" for line in RED.split("\n")))
                else:
                    work.apply(ToolResult(started, RED, "failed", 1))

        assert work.alerts == STRIKES
        assert work.detectors.alerts()[0].attempts[-1].call == "pytest"

    def test_the_clean_end_of_a_piped_job_is_no_success(self):
        work = Work()
        for job in ("job1", "job2", "job3"):
            started = work.edit().call("shell", "make | tail", outcome="running", job=job).call_id
            work.apply(ToolResult(started, "Finished", "ok", 0)).shell(f"cat /t/{job}.output", "Error: no total")

        assert work.alerts == STRIKES

    def test_one_address_that_keeps_failing_while_others_answer(self):
        work = Work()
        for _ in range(3):
            work.edit().shell("curl -i localhost/pay", "HTTP/1.1 500 Oops").shell(
                "curl -i localhost/", "HTTP/1.1 200 OK"
            )

        assert work.alerts == STRIKES

    def test_a_log_that_each_run_writes_anew(self):
        work = Work()
        for _ in range(3):
            work.edit().shell("./deploy.sh > /tmp/d.log 2>&1; true").shell("tail /tmp/d.log", "Error: no such bucket")

        assert work.alerts == STRIKES

    def test_a_command_that_hangs(self):
        work = Work().call("shell", "go test ./...", outcome="timeout")
        work.call("shell", "go test -v ./...", outcome="timeout").shell("timeout 30 go test ./cart", "", 124)

        assert [alert.summary for alert in work.detectors.open_alerts()] == ["`go test ./...` hung 3 times"]

    def test_tests_that_are_started_again_because_they_never_finish(self):
        work = Work()
        for job in ("job1", "job2", "job3", "job4"):
            work.edit().call("shell", "npm test", outcome="running", job=job).call("poll", job, outcome="running")

        assert work.alerts == STRIKES

    def test_the_same_edit_that_never_matches(self):
        work = Work()
        for _ in range(3):
            work.edit(old="a", new="b", error="String not found").busy(1)

        assert work.alerts == STRIKES

    def test_a_browser_tool_that_keeps_failing(self):
        work = Work()
        for _ in range(3):
            work.call("other", "", "### Error\nTimeoutError: click", "failed", name="click", given="#pay")
            work.call("other", "", f"page {work.line}", name="snapshot")

        assert work.alerts == STRIKES


class TestNotStuck:
    @pytest.mark.parametrize(
        "command", ["sleep 5 && curl localhost:3000", "curl localhost:3000/health", "gh pr checks 7"]
    )
    def test_polling(self, command):
        work = Work()
        for _ in range(8):
            work.shell(command, REFUSED, 7)

        assert work.alerts == []

    def test_polling_with_a_sleep_of_its_own(self):
        work = Work()
        for _ in range(8):
            work.shell("curl localhost:3000", REFUSED, 7).shell("sleep 5")

        assert work.alerts == []

    def test_polling_one_job(self):
        work = Work().call("shell", "npm run dev", outcome="running", job="job1")
        for _ in range(8):
            work.edit().call("poll", "job1", "Error: no favicon", "running")

        assert work.alerts == []

    def test_an_old_error_that_stays_in_a_log(self):
        assert Work().tries(8, "tail server.log", "10:01:02 Error: no database\nlistening", 0).alerts == []

    @pytest.mark.parametrize("command", ["convert {}.png out/{}.jpg", "mkdir -p {} && convert {}.png"])
    def test_batch_work(self, command):
        work = Work()
        for name in "abcdefgh":
            work.shell(command.replace("{}", name), "Error: unsupported colour space", 1)

        assert work.alerts == []

    def test_parallel_calls_that_fail_together(self):
        work = Work().read("a")
        for command in ("sudo a", "sudo b --all", "sudo c x y", "sudo d"):
            work.shell(command, "sudo: a password is required", 1, parallel=True)

        assert work.alerts == []

    def test_exploring(self):
        work = Work()
        for _ in range(5):
            work.edit().shell("grep -r TODO src", "", 1).shell("ls dist", "ls: dist: No such file or directory", 2)
            work.call("read", f"missing{work.line}.md", "File does not exist.", "failed")

        assert work.alerts == []

    def test_refusals(self):
        work = Work()
        for _ in range(8):
            work.call("shell", "rm -rf build", "This command requires approval", "refused")

        assert work.alerts == []

    def test_failing_tests_that_shrink(self):
        work = Work()
        for left in range(6, 0, -1):
            work.edit().shell("pytest", failing(*"abcdef"[:left]), 1)

        assert work.alerts == []

    @pytest.mark.parametrize("counts", [(5, 4, 3, 2, 1), (200, 180, 150, 120, 90), (1, 9, 6, 4, 2)])
    def test_errors_that_shrink(self, counts):
        work = Work()
        for count in counts:
            work.edit(f"{PROJECT}/a.c").shell("make", "".join(f"a.c:{n}:1: error: no v{n}\n" for n in range(count)), 2)

        assert work.alerts == []

    def test_four_errors_that_change(self):
        work = Work()
        for name in "abcd":
            work.edit().shell("make", f"a.c:3:1: error: '{name}' undeclared\nmake: *** [all] Error 1", 2)

        assert work.alerts == []

    @pytest.mark.parametrize(
        "closing",
        [
            "collect2: error: ld returned 1 exit status",
            "** (CompileError) lib/a.ex: cannot compile module A (errors have been logged)",
            "[ERROR] -> [Help 1]\n[ERROR] Re-run Maven using the -X switch to enable full debug logging.",
            "Error: a closing line of some other tool",
        ],
    )
    def test_errors_that_change_above_the_same_closing_lines(self, closing):
        work = Work()
        for name in "abcd":
            work.edit().shell("make", f"error: no {name}\n{closing}", 2)

        assert work.alerts == []

    def test_trying_out_bad_input(self):
        work = Work()
        for request in ("localhost/a", "-X POST localhost/b", "-X DELETE -H 'A: b' localhost/c", "localhost/d"):
            work.shell(f"curl -i {request}", "HTTP/1.1 401 Unauthorized")

        assert work.alerts == []

    @pytest.mark.parametrize(
        ("command", "output"),
        [
            ("pytest | tail -3", GREEN),
            ("pytest | tail -3", "All is well"),
            ("pytest | grep FAILED", ""),
            ("make test", ""),
        ],
    )
    def test_a_red_green_cycle(self, command, output):
        work = Work()
        for _ in range(5):
            work.tries(2).edit().shell(command, output)

        assert work.alerts == []

    def test_writing_several_failing_tests_first(self):
        work = Work()
        for count in range(1, 6):
            work.edit(f"{PROJECT}/tests/test_a.py").shell("pytest", failing(*"abcde"[:count]), 1)

        assert work.alerts == []

    def test_reruns_that_only_read_the_output(self):
        work = Work().tries(2)
        for command in ("pytest -vv", "pytest --tb=long | grep -A9 FAILED", "pytest -k total"):
            work.shell(command, RED, 0 if "|" in command else 1)

        assert work.alerts == []

    @pytest.mark.parametrize("steps", [("git stash", "pytest"), ("git stash && pytest; git stash pop",)])
    def test_a_look_at_how_things_stood_before(self, steps):
        work = Work().tries(2)
        for command in steps:
            work.shell(command, RED if "pytest" in command else "", int("pytest" in command))

        assert work.alerts == []

    def test_an_edit_mismatch_that_corrects_itself(self):
        work = Work()
        for _ in range(4):
            work.edit(error="String not found").edit(error="String not found").read("cart.py").edit()

        assert work.alerts == []

    def test_a_failure_that_the_agent_has_set_aside(self):
        assert Work().tries(1).say("That failure is pre-existing.").tries(6).alerts == []

    def test_one_old_failure_while_more_and_more_pass(self):
        work = Work()
        for passed in range(10, 16):
            work.edit().shell("pytest", f"FAILED a.py::test_old\n1 failed, {passed} passed in 1s", 1)

        assert work.alerts == []

    def test_an_old_complaint_of_a_linter_about_another_file(self):
        assert Work().tries(4, "ruff check", "legacy.py:1:8: F401 unused import").alerts == []

    def test_the_same_status_from_other_addresses(self):
        work = Work()
        for number in range(4):
            work.edit().shell(f"gh api repos/a/b/comments/{number}", "gh: Not Found (HTTP 404)", 1)

        assert work.alerts == []

    def test_failures_far_apart(self):
        assert Work().tries(1).busy(50).tries(1).busy(50).tries(1).alerts == []
