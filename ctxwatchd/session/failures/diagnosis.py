"""Weighs a call's flags, its command and its output into one verdict."""

from ctxwatchd.events import ToolResult
from ctxwatchd.session.failures.commands import Command, command_of
from ctxwatchd.session.failures.output import Findings, normalised, place_of, scan, shows_success, window
from ctxwatchd.session.observer import Call, Failure, Moment
from ctxwatchd.text.clean import digest, one_line

_EXCERPT_CHARS = 200
_TEST_NAME_CHARS = 120
_MAX_TESTS = 6  # named to the user
_MAX_MARKS = 16  # compared between tries
# Characters read from the start and the end of the output. The less likely a failure, the less is read.
_FLAGGED_WINDOW = (6_000, 18_000)
_MASKED_WINDOW = (1_500, 4_500)
_CLEAN_EXIT_WINDOW = (0, 1_000)
_LAST_WORDS_CHARS = 400  # after a clean exit, an error counts only this near the end
_KILLED = (124, 137, 142, 143)  # by timeout(1), SIGKILL, SIGALRM and SIGTERM
_UNFLAGGED_OPENINGS = ("Error:", "Error ", "ERROR", "### Error", '{"error":"', '{"error": "', "MCP error", "Failed to ")


class Diagnosis(Failure, frozen=True, gc=False):
    """A failure, with what it takes to tell whether two are the same problem."""

    test_marks: tuple[str, ...] = ()  # digests of the failing tests
    error_marks: tuple[str, ...] = ()  # digests of the normalised errors
    size: int = 1  # how many things failed
    place: str = ""  # file:line, safe to keep
    instance: str = ""  # digest of the last error as printed, with its time
    hang: bool = False


def diagnose(call: Call, result: ToolResult, at: Moment) -> Diagnosis | None:
    outcome, kind = result.outcome, call.kind
    if outcome in ("refused", "unknown") or kind == "ask":
        return None
    flagged = outcome in ("failed", "timeout")
    if kind == "shell" or kind == "poll":
        return _of_command(call, command_of(call, at), result, flagged, at)
    if flagged or (kind == "other" and result.text.startswith(_UNFLAGGED_OPENINGS)):
        return _of_tool(call, result, at)
    if kind == "read" and (command := command_of(call, at)).log:
        return _of_command(call, command, result, False, at)
    return None


def hang_of(action: str, excerpt: str) -> Diagnosis:
    mark = digest(f"hang {action}")
    return Diagnosis(mark, excerpt, error_marks=(mark,), hang=True)


def _of_command(call: Call, command: Command, result: ToolResult, flagged: bool, at: Moment) -> Diagnosis | None:
    if result.outcome == "timeout" or result.exit_code in _KILLED:
        if command.endless or (result.outcome != "timeout" and "kill" in call.target):
            return None
        how = "timed out" if result.outcome == "timeout" else f"timed out or was killed (exit {result.exit_code})"
        return hang_of(command.action, at.quote(f"The command {how}", _EXCERPT_CHARS))
    if not (command.runs or command.log):
        # Looking for what is not there is no failure, but a broken repository is.
        if not (flagged and result.text.startswith("fatal: ")):
            return None
    elif not flagged:
        return _unflagged(command, result, at)
    text = window(result.text, *_FLAGGED_WINDOW)
    found = scan(text, failed=bool(command.runs))
    if found.tests or found.errors:
        return _of_findings(found, text, at) if command.runs or not command.log else None
    no_match = command.ends_looking or (command.opaque and not text.strip())
    if no_match and not found.verdicts and result.exit_code in (1, 2, None):
        return None
    return _of_last_lines(command, found, text, result.exit_code, at)


def _unflagged(command: Command, result: ToolResult, at: Moment) -> Diagnosis | None:
    hidden = command.masked or bool(command.log) or result.outcome == "running"
    text = window(result.text, *(_MASKED_WINDOW if hidden else _CLEAN_EXIT_WINDOW))
    # Go's compiler says no word such as "error": only the package's heading marks its complaints.
    found = scan(text, failed=hidden and command.action.startswith("go ") and text.startswith("# "))
    if found.tests or found.verdicts:
        found = scan(text, failed=True)
        return (
            _of_findings(found, text, at)
            if found.tests or found.errors
            else _of_last_lines(command, found, text, 0, at)
        )
    if not found.errors or shows_success(text[found.last_error_at :]):
        return None
    if not hidden and found.last_error_at < len(text) - _LAST_WORDS_CHARS:
        return None
    return _of_findings(found, text, at)


def _of_findings(found: Findings, text: str, at: Moment) -> Diagnosis:
    names = list(dict.fromkeys(found.tests))
    errors = {normalised(error): error for error in found.errors[: _MAX_MARKS * 2]}
    test_marks = tuple(digest(_test_key(name)) for name in names[:_MAX_MARKS])
    error_marks = tuple(map(digest, list(errors)[:_MAX_MARKS]))
    # A traceback ends with its cause; a compiler starts with it.
    lead = found.errors[-1 if "Traceback (most" in text else 0] if errors else ""
    excerpt = lead or (found.verdicts[-1] if found.verdicts else f"{names[0]} failed")
    place = place_of(lead, text)
    return Diagnosis(
        signature=min(test_marks) if names else digest(normalised(lead)),
        excerpt=one_line(at.quote(excerpt, _EXCERPT_CHARS)),
        tests=tuple(filter(None, (one_line(at.quote(name, _TEST_NAME_CHARS)) for name in names[:_MAX_TESTS]))),
        test_marks=test_marks,
        error_marks=error_marks,
        size=found.count or len(names) or len(found.errors),
        place=place and at.quote(place, _EXCERPT_CHARS),
        instance=digest(found.errors[-1] if errors else excerpt),
    )


def _test_key(name: str) -> str:
    """Runners print a test with or without its file and suite, and its line moves."""
    for separator in (" > ", " › "):
        name = name.rpartition(separator)[2]
    return name


def _of_last_lines(command: Command, found: Findings, text: str, code: int | None, at: Moment) -> Diagnosis:
    """Output of no known shape is compared by how it ends."""
    lines = [line.strip() for line in text.rsplit("\n", 12)[-12:] if any(map(str.isalpha, line[:200]))][-5:]
    said = "\n".join(map(normalised, lines))
    # With little to go on, only the same command can be said to fail the same way.
    mark = digest(said if len(said) > 20 and not found.verdicts else f"{command.runs[-1:]} {code} {said}")
    telling = [line for line in lines if line not in found.verdicts]
    excerpt = " ".join([*telling[-2:], *found.verdicts[-1:]]) if not found.count else found.verdicts[-1]
    excerpt = excerpt or ("Failed with no output" if code is None else f"Exit status {code}, no output")
    return Diagnosis(
        mark, one_line(at.quote(excerpt, _EXCERPT_CHARS)), error_marks=(mark,), size=found.count or 1, instance=mark
    )


def _of_tool(call: Call, result: ToolResult, at: Moment) -> Diagnosis:
    """A tool's own error comes first, and is followed by what it was given or by the page that it saw."""
    lines = window(result.text, 2_000, 1).split("\n", 8)[:8]
    line = next((line for line in lines if line.strip() and not line.startswith("#")), "")
    subject = call.name if call.kind == "other" else call.target
    mark = digest(f"{subject} {normalised(line)}")
    excerpt = line or ("Timed out" if result.outcome == "timeout" else "Failed with no output")
    return Diagnosis(mark, one_line(at.quote(excerpt, _EXCERPT_CHARS)), error_marks=(mark,))
