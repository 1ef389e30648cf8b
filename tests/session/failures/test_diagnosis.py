import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxwatchd.events import ToolResult
from ctxwatchd.session.calls import Call
from ctxwatchd.session.failures.diagnosis import diagnose
from ctxwatchd.session.moment import Moment
from ctxwatchd.settings.model import Settings
from ctxwatchd.settings.sections import Privacy


def failure_of(command, output, outcome="ok", code=None, *, kind="shell", settings=None):
    call = Call("1", "Tool", kind, command, command, 1, 1)
    return diagnose(call, ToolResult("1", output, outcome, code), Moment(settings or Settings()))


FAILING_TESTS = [
    (
        "pytest",
        "FAILED tests/test_a.py::test_sum[2] - assert 1 == 2\n=== 1 failed in 0.1s ===",
        "tests/test_a.py::test_sum[2]",
    ),
    ("pytest -v", "tests/test_a.py::test_sum FAILED [ 50%]", "tests/test_a.py::test_sum"),
    ("python -m unittest", "FAIL: test_sum (t.T.test_sum)\nAssertionError: 1 != 2\nFAILED (failures=1)", "test_sum"),
    ("go test ./...", "--- FAIL: TestSum (0.00s)\n    a_test.go:9: got 1\nFAIL\nFAIL\tshop\t0.1s", "TestSum"),
    ("cargo test", "test cart::sums ... FAILED\ntest result: FAILED. 2 passed; 1 failed; 0 ignored", "cart::sums"),
    (
        "npx jest",
        "  ● cart › sums items\n\n    expect(received).toBe(expected)\nTests: 1 failed, 2 total",
        "cart › sums items",
    ),
    ("npx jest", "    ✕ sums items (4 ms)", "sums items"),
    ("npx vitest run", " FAIL  a.test.ts > cart > sums\nAssertionError: expected 1 to be 2", "a.test.ts > cart > sums"),
    ("npx playwright test", "  1) [chromium] › a.spec.ts:3:1 › logs in ─────\n  1 failed", "a.spec.ts:3:1 › logs in"),
    (
        "mix test",
        "  1) test sums items (CartTest)\n     test/cart_test.exs:4\n3 tests, 1 failure",
        "sums items (CartTest)",
    ),
    ("bundle exec rspec", "3 examples, 1 failure\n\nrspec ./spec/cart_spec.rb:4 # Cart sums", "Cart sums"),
    ("mvn test", "[ERROR]   CartTest.sums:12 expected: <2> but was: <1>\n[INFO] BUILD FAILURE", "CartTest.sums"),
    ("./gradlew test", "CartTest > sums() FAILED\nBUILD FAILED in 3s", "CartTest > sums()"),
    ("node --test", "not ok 2 - sums items\n# fail 1", "sums items"),
    ("dotnet test", "  Failed Shop.CartTests.Sums [12 ms]", "Shop.CartTests.Sums"),
    ("ctest", "[  FAILED  ] Cart.Sums (0 ms)", "Cart.Sums"),
    ("swift test", "Test Case 'CartTests.testSums' failed (0.1 seconds)", "CartTests.testSums"),
    ("pytest", "\x1b[31mFAILED\x1b[0m tests/test_a.py::\x1b[1mtest_sum\x1b[0m", "tests/test_a.py::test_sum"),
]
ERRORS = [
    (
        "npx tsc",
        "src/a.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'.",
        "TS2322",
        "src/a.ts:3",
    ),
    (
        "npx eslint .",
        "/p/a.js\n  3:7  error  'x' is not defined  no-undef\n\n✖ 1 problem (1 error, 0 warnings)",
        "no-undef",
        "",
    ),
    ("go build ./...", "# shop\ncart/a.go:12:5: undefined: total", "undefined: total", "cart/a.go:12"),
    ("ruff check", "a.py:1:8: F401 `os` imported but unused\nFound 1 error.", "F401", "a.py:1"),
    ("make", "a.c:4:1: error: expected ';'\nmake: *** [all] Error 1", "expected ';'", "a.c:4"),
    (
        "cargo build",
        "error[E0425]: cannot find value `x`\n --> src/a.rs:2:5\nerror: could not compile `a`",
        "E0425",
        "src/a.rs:2",
    ),
    (
        "python a.py",
        "Traceback (most recent call last):\n  File \"a.py\", line 3, in f\nKeyError: 'id'",
        "KeyError: 'id'",
        "a.py:3",
    ),
    ("node a.js", "TypeError: x is not a function\n    at f (a.js:1:1)", "not a function", ""),
    ("mix compile", "** (CompileError) lib/a.ex:3: undefined function f/0", "undefined function", ""),
    ("docker build .", "#8 1.2 E: Unable to locate package foo", "Unable to locate", ""),
    ("docker compose up -d", "Error response from daemon: port is already allocated", "already allocated", ""),
    ("kubectl apply -f a.yml", 'Error from server (Forbidden): pods "a" is forbidden', "Forbidden", ""),
    ("terraform apply", "╷\n│ Error: Invalid reference\n╵", "Invalid reference", ""),
    ("curl localhost:1", "curl: (7) Failed to connect to localhost port 1", "Failed to connect", ""),
    ("curl -i localhost/a", "HTTP/1.1 500 Internal Server Error\n\n{}", "500", ""),
    ("curl localhost/a", '{"message":"No","statusCode":401}', "401", ""),
    ("curl -w '%{http_code}' localhost/a", "502", "502", ""),
    ("ssh box uptime", "dev@box: Permission denied (publickey).", "publickey", ""),
    ("git push", " ! [rejected]  main -> main (fetch first)\nerror: failed to push some refs", "fetch first", ""),
    (
        "npm install",
        "npm error code ERESOLVE\nnpm error ERESOLVE unable to resolve dependency tree",
        "unable to resolve",
        "",
    ),
    ("foo", "bash: foo: command not found", "command not found", ""),
]


@pytest.mark.parametrize(("command", "output", "name"), FAILING_TESTS)
def test_a_failing_test_is_named_whether_or_not_a_pipe_hides_the_status(command, output, name):
    flagged, piped = failure_of(command, output, "failed", 1), failure_of(f"{command} 2>&1 | tail -30", output)

    assert flagged.tests == piped.tests == (name,)
    assert flagged.signature == piped.signature


@pytest.mark.parametrize(("command", "output", "excerpt", "place"), ERRORS)
def test_an_error_behind_a_pipe_is_quoted_with_its_place(command, output, excerpt, place):
    failure = failure_of(f"{command} 2>&1 | tail -30", output)

    assert excerpt in failure.excerpt
    assert failure.place == place


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest | tail", "ERROR    app:db.py:4 retrying\n3 passed, 1 xfailed in 0.1s"),
        ("mix test | tail", "12:00:01.123 [error] Unexpected response\n14 tests, 0 failures"),
        ("cargo test | tail", "test result: ok. 3 passed; 0 failed; 0 ignored"),
        (
            "go test -v ./... | tail",
            "=== RUN TestError\n    a_test.go:9: logged\n--- PASS: TestError (0.00s)\nok  \tshop\t0.1s",
        ),
        ("npx jest | tail", "  ✓ throws Error: when it fails (2 ms)\nTests: 1 passed, 1 total"),
        ("npx eslint . | tail", "  3:7  warning  unused  no-unused\n✖ 1 problem (0 errors, 1 warning)"),
        ("make | tail", "a.c:4:1: warning: unused variable"),
        ("cat errors.py", "ValueError: raised when the cart is empty"),
        ("grep -rn 'Error:' src | head", "Error: in a file"),
        ("git log --oneline | head", "fatal: a commit about fatal errors"),
        ("git diff", "+FAILED tests/test_a.py::test_sum"),
        ("curl localhost/a | jq .", '{"error": null, "errors": []}'),
        ('./check.sh; echo "exit: $?"', "exit: 0"),
    ],
)
def test_talk_of_errors_is_no_failure(command, output):
    assert failure_of(command, output) is None


@pytest.mark.parametrize(
    ("command", "output", "code"),
    [
        ("grep -r total src", "", 1),
        ("ls missing", "ls: cannot access 'missing': No such file or directory", 2),
        ("which bfg && bfg run", "bfg not found", 1),
        ("diff a b", "1c1", 1),
        ("git config user.name", "", 1),
        ("npm run build | grep -c warning", "0", 1),
        ("ssh box 'ps | grep nginx'", "", 1),
        ("pkill -f server", "", 1),
        ("pkill -f server; npm run dev", "", 144),
        ("timeout 5 npm run dev", "ready on :3000", 124),
    ],
)
def test_an_exit_status_that_only_answers_a_question_is_no_failure(command, output, code):
    assert failure_of(command, output, "failed", code) is None


@pytest.mark.parametrize(
    ("command", "output", "outcome", "code"),
    [
        ("mix test", "", "timeout", None),
        ("pkill beam; timeout 60 mix test", "...", "failed", 124),
        ("timeout 60 mix test 2>&1 | tail", "SIGTERM received - shutting down", "ok", None),
        ('timeout 60 mix test; echo "Exit code: $?"', "..\nExit code: 124", "ok", None),
    ],
)
def test_every_form_of_a_hang_has_one_signature(command, output, outcome, code):
    failure = failure_of(command, output, outcome, code)

    assert failure.hang
    assert failure.signature == failure_of("mix test --trace", "", "timeout").signature


def test_the_signature_ignores_lines_times_ids_and_temporary_folders():
    one = "a.py:10: error: job 3fa2c1d9 in /tmp/pytest-1/x died after 1.2s at 0x7f01"
    other = "src/a.py:14: error: job 77b0e412 in /tmp/pytest-8/y died after 30.5s at 0x55aa"

    assert failure_of("make", one, "failed").signature == failure_of("make", other, "failed").signature


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("KeyError: 'id'", "KeyError: 'name'"),
        ("Error: cannot read /tmp/in/a1.csv", "Error: cannot read /tmp/in/a2.csv"),
        (
            "ssh: connect to host 10.0.0.1 port 22: Connection refused",
            "ssh: connect to host 10.0.0.2 port 22: Connection refused",
        ),
        ("a.c:1:1: error: no x\nmake: *** [all] Error 1", "a.c:1:1: error: no y\nmake: *** [all] Error 1"),
    ],
)
def test_the_signature_keeps_what_tells_problems_apart(one, other):
    assert failure_of("make", one, "failed").signature != failure_of("make", other, "failed").signature


def test_a_refusal_or_a_declined_plan_is_no_failure():
    assert failure_of("rm -rf x", "Error: permission denied by the user", "refused") is None
    assert failure_of("Approve?", "The user keeps planning", "failed", kind="ask") is None


def test_a_tool_that_reports_its_error_as_a_result_has_failed():
    failure = failure_of("", "### Error\nTimeoutError: click took 5000ms\n### Page", kind="other")

    assert failure.excerpt == "TimeoutError: click took 5000ms"


@pytest.mark.parametrize("padding", [0, 150, 190, 280, 290, 5_990, 30_000])
@pytest.mark.parametrize("opening", ["Error: ", "✕ ", "lib/a.ex:3:boom\n", ""])
def test_no_part_of_a_key_is_kept_wherever_the_text_is_cut(opening, padding):
    key = "ghp_" + "Ab3dE6gH9" * 4

    for kind in ("shell", "other"):
        failure = failure_of("deploy", f"{opening}{'x ' * (padding // 2)}{key} rejected", "failed", kind=kind)
        assert "ghp_A" not in repr(failure)


def test_the_last_lines_of_a_printed_key_are_not_quoted():
    body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" * 2

    assert "MIIE" not in failure_of("./sign", f"{body}\n{body}", "failed", 3).excerpt


def test_no_text_is_kept_when_none_may_be_stored():
    settings = Settings(privacy=Privacy(store_text=False))

    failure = failure_of("0123abcd", "a.py:3: error: secret plan\nFAILED a.py::test_plan", "failed", settings=settings)

    assert (failure.excerpt, failure.tests, failure.place) == ("", (), "")
    assert failure.signature


@pytest.mark.parametrize(
    "unit", ["a", "1", " ", ":", "a.", "rror ", "'", '"', "\\", "FAIL ", "\n", "Error\n", "1 ", "<<a\n"]
)
def test_hostile_output_gives_a_bounded_result(unit):
    failure = failure_of("make " + unit * 100, "Error: x\n" + unit * 200_000, "failed", 3)

    assert len(repr(failure)) < 2_000


_WORDS = [
    "ssh",
    "bash -c",
    "'",
    '"',
    "|",
    "&&",
    ";",
    "\n",
    "<<E",
    "(",
    "sudo",
    "uv run",
    "git",
    "-C",
    ">",
    "x.log",
    "tail",
    "$?",
]


@given(
    st.lists(st.sampled_from(_WORDS) | st.text(max_size=4), max_size=8), st.text(), st.sampled_from(["ok", "failed"])
)
def test_any_command_and_output_can_be_judged(words, output, outcome):
    failure = failure_of(" ".join(words), output, outcome)

    assert failure is None or (failure.signature and "\n" not in failure.excerpt)


def test_an_excerpt_holds_no_secret_whose_label_is_in_the_line_above():
    failure = failure_of("make deploy", "user;password\napp;ottermaple", "failed", 2)

    assert failure.excerpt == "user;password app;[redacted]"
