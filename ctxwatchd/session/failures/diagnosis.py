"""Weighs a call's flags, its command and its output into one verdict."""

from typing import TypeAlias

from msgspec import Struct

from ctxwatchd.events import ToolResult
from ctxwatchd.session.calls import Call
from ctxwatchd.session.moment import Moment
from ctxwatchd.shell import programs
from ctxwatchd.shell.commands import Command
from ctxwatchd.shell.output import Findings, lead_error, normalised, place_of, scan, shows_success, telling_line, window
from ctxwatchd.shell.progress import (
    carried_on,
    echoed_status,
    figures_in,
    finished,
    http_status,
    is_serving,
    opens_with_error,
    was_terminated,
)
from ctxwatchd.text.clean import digest, one_line

_EXCERPT_CHARS = 200
_TEST_NAME_CHARS = 120
_MAX_TESTS = 6  # named to the user
_MAX_MARKS = 16  # compared between tries
# Characters read from the start and the end of the output. The less likely a failure, the less is read.
_FLAGGED_WINDOW = (6_000, 18_000)
_MASKED_WINDOW = (1_000, 3_500)
_CLEAN_EXIT_WINDOW = (0, 1_000)
_LAST_WORDS_CHARS = 400  # after a clean exit, an error counts only this near the end
_LAST_LINES = 12
_TELLING_CHARS = 20
_NO_NAMES = ("unnamed", "anonymous", "")
_SIGNALLED = 128
_KILLED = (124, 137, 142, 143)  # by timeout(1), SIGKILL, SIGALRM and SIGTERM


class Failure(Struct, frozen=True, gc=False):
    """What went wrong in a call, whether or not the agent flagged it."""

    signature: str  # equal for the same failure. Project memory stores this digest, so its recipe must not change
    excerpt: str  # a line or two of the error, safe to keep
    tests: tuple[str, ...] = ()  # names of failing tests, safe to keep
    test_marks: tuple[str, ...] = ()  # digests of the failing tests
    error_marks: tuple[str, ...] = ()  # digests of the normalised errors
    size: int = 0  # how many things failed; 0 if that is not known
    passed: int = 0  # how many tests passed or ran beside them
    vague: bool = False  # the output says that something failed, but not what
    place: str = ""  # file:line, safe to keep
    instance: str = ""  # digest of the last error as printed, with its time
    hang: bool = False
    barred: bool = False  # a hook or a permission rule kept it from running
    figures: tuple[float, ...] = ()  # numbers in its output, such as a coverage, if it names no test and no place


_Found: TypeAlias = Failure | str | None  # a string is the reason why an apparent failure is not one


def diagnose(call: Call, result: ToolResult, at: Moment) -> Failure | None:
    outcome, kind = result.outcome, call.kind
    if result.by_rule and kind != "ask":
        mark = digest(f"refused {call.command.action or call.target}")
        return Failure(mark, one_line(at.quote(result.text, _EXCERPT_CHARS)), error_marks=(mark,), barred=True)
    if outcome == "refused":
        at.explain(call, "no failure", "you refused or interrupted it")
    if outcome in ("refused", "unknown") or kind == "ask":
        return None
    flagged, found = outcome in ("failed", "timeout"), None
    if kind == "shell" or kind == "poll":
        found = _of_command(call, call.command, result, flagged, at)
    elif flagged or (kind == "other" and opens_with_error(result.text)):
        found = _of_tool(call, result, at)
    elif kind == "read" and (command := call.command).log:
        found = _of_command(call, command, result, False, at)
    if isinstance(found, str):
        at.explain(call, "no failure", found)
        return None
    return found


def hang_of(action: str, excerpt: str) -> Failure:
    # The second mark makes hangs of one program alike, whichever of its commands hung.
    marks = (digest(f"hang {action}"), digest(f"hang of {action.partition(' ')[0]}"))
    return Failure(marks[0], excerpt, error_marks=marks, hang=True)


def _of_command(call: Call, command: Command, result: ToolResult, flagged: bool, at: Moment) -> _Found:
    code = result.exit_code
    if not flagged and "$?" in call.target and (echoed := echoed_status(result.text)) is not None:
        code, flagged = echoed, echoed != 0
    if result.outcome != "timeout" and code and code > _SIGNALLED and command.starts(programs.KILLING):
        return "a command that kills others often hits its own shell"
    if result.outcome == "timeout" or code in _KILLED:
        if command.endless or _is_smoke_test(command, result.text):
            return "a server or a watcher is meant to be cut off"
        if shows_success(result.text[-_LAST_WORDS_CHARS:]):
            return "its output shows that it finished before it was cut off"
        timed_out = result.outcome == "timeout" or code == _KILLED[0]
        how = "timed out" if timed_out else f"was killed or timed out (exit status {code})"
        return hang_of(command.action, at.quote(f"The command {how}", _EXCERPT_CHARS))
    if not flagged:
        return _unflagged(call, command, result, at) if command.runs or command.log else None
    # Looking for what is not there is no failure, but a broken repository is.
    is_broken = not command.log and result.text.startswith("fatal: ")
    return _flagged(command, result.text, code, at) if command.runs or is_broken else "it only looks"


def _is_smoke_test(command: Command, output: str) -> bool:
    """A server started under a time limit, to see that it comes up."""
    return command.limited and not command.tests and is_serving(output)


def _flagged(command: Command, output: str, code: int | None, at: Moment) -> _Found:
    text = window(output, *_FLAGGED_WINDOW)
    found = scan(text, failed=True)
    if found.tests or found.errors:
        return _of_findings(found, output, text, at)
    no_match = command.ends_looking or command.probes or (command.opaque and not text.strip())
    if (no_match or command.action in programs.KILLING) and not found.verdicts and code in (1, 2, None):
        return "its exit status only says that nothing matched"
    return _of_last_lines(command, found, text, code, at)


def _unflagged(call: Call, command: Command, result: ToolResult, at: Moment) -> _Found:
    hidden = command.masked or bool(command.log) or result.outcome == "running"
    text = window(result.text, *(_MASKED_WINDOW if hidden else _CLEAN_EXIT_WINDOW))
    # Compilers and linters may say no word such as "error", only `file:line: message`.
    terse = hidden and command.is_check and not (command.tests and not text.startswith("# "))
    found = scan(text, failed=terse)
    if found.tests or found.verdicts:
        found = found if terse else scan(text, failed=True)
        if found.tests or found.errors:
            return _of_findings(found, result.text, text, at)
        return _of_last_lines(command, found, text, 0, at)
    if not found.errors:
        return _unspoken(command, text, result.outcome == "running", at)
    rest = text[found.last_error_at :]
    if shows_success(rest) or finished(rest, call.target):
        return "after the error, the output says that all went well"
    relays = command.action.partition(" ")[0] in programs.RELAYING
    if not hidden and (len(rest) > _LAST_WORDS_CHARS or (carried_on(rest) and not relays)):
        return "it exited cleanly, and ordinary output follows the error"
    return _of_findings(found, result.text, text, at)


def _unspoken(command: Command, text: str, running: bool, at: Moment) -> Failure | None:
    """Failures that print no error: a time limit behind a pipe, and a bare HTTP status."""
    if command.limited and command.masked and not (running or command.endless):
        silent = command.tests and not command.filtered and not text.strip()
        if silent or (was_terminated(text) and not _is_smoke_test(command, text)):
            return hang_of(command.action, at.quote("The command timed out", _EXCERPT_CHARS))
    if command.action == "curl" and (status := http_status(text)) and "http_code" in str(command.runs):
        mark = digest(f"{command.runs[-1].words[-1:]} {status}")
        return Failure(mark, at.quote(f"HTTP status {status}", _EXCERPT_CHARS), error_marks=(mark,))
    return None


def _of_findings(found: Findings, output: str, text: str, at: Moment) -> Failure:
    names = [name for name in dict.fromkeys(found.tests) if _test_key(name).strip("()<>[] ") not in _NO_NAMES]
    errors = dict.fromkeys(map(normalised, list(dict.fromkeys(found.errors))[:_MAX_MARKS]))
    test_marks = tuple(digest(_test_key(name)) for name in names[:_MAX_MARKS])
    error_marks = tuple(map(digest, errors))
    lead = lead_error(found, text)
    excerpt = lead or f"{(names or found.tests)[0]} failed"
    place = place_of(lead, text)
    signature = min(test_marks) if names else digest(normalised(lead))
    # A rebase that stops at one commit after another is making progress, so each commit is a failure of its own.
    if stopped_at := next((error for error in found.errors if error.startswith("error: could not apply ")), ""):
        signature = digest(stopped_at)
        error_marks = (signature,)
    listed = len(names) or len(found.errors)
    return Failure(
        signature=signature,
        excerpt=one_line(at.quote(excerpt, _EXCERPT_CHARS)),
        tests=tuple(filter(None, (one_line(at.quote(name, _TEST_NAME_CHARS)) for name in names[:_MAX_TESTS]))),
        test_marks=test_marks,
        error_marks=error_marks,
        # A long list is not read to its end, but its length still shows whether it shrinks.
        size=found.count or (listed if listed < _MAX_MARKS else max(listed, output.count("\n"))),
        passed=found.passed,
        vague=not (names or lead),
        place=place and at.quote(place, _EXCERPT_CHARS),
        instance=digest(found.errors[-1] if errors else excerpt),
        figures=() if names or place else figures_in([lead]),
    )


def _test_key(name: str) -> str:
    """The bare name: runners print a test with or without its file and suite, and its line number can change."""
    for separator in (" > ", " › "):
        name = name.rpartition(separator)[2]
    return name


def _of_last_lines(command: Command, found: Findings, text: str, code: int | None, at: Moment) -> Failure:
    """Output of no known shape is compared by how it ends."""
    lines = _last_lines(text)
    vague = bool(found.count) or (bool(found.verdicts) and (code == 0 or len(lines) <= len(found.verdicts)))
    said = "\n".join(map(normalised, found.verdicts[-3:] if vague else lines[-5:]))
    # With little to go on, only the same command can be said to fail the same way.
    mark = digest(said if len(said) > _TELLING_CHARS and not vague else f"{_spelt(command)} {code or 0} {said}")
    counted = [verdict for verdict in found.verdicts if str(found.count) in verdict] or found.verdicts
    excerpt = max(counted, key=len) if vague else _telling(text, found, at)
    excerpt = (
        excerpt or "".join(found.verdicts[-1:]) or f"Exit status {code or 'unknown'}{'' if lines else ', no output'}"
    )
    return Failure(
        signature=mark,
        excerpt=one_line(at.quote(excerpt, _EXCERPT_CHARS)),
        error_marks=(mark,),
        size=found.count,
        passed=found.passed,
        instance=mark,
        vague=vague,
        figures=() if found.count else figures_in(lines[-5:]),
    )


def _last_lines(text: str) -> list[str]:
    return [line.strip() for line in text.rsplit("\n", _LAST_LINES)[-_LAST_LINES:] if any(map(str.isalpha, line[:200]))]


def _telling(text: str, found: Findings, at: Moment) -> str:
    """A line is chosen only after redaction, since a secret's label may be in the line above."""
    end = "\n".join(text.rsplit("\n", 2 * _LAST_LINES)[-2 * _LAST_LINES :])
    return telling_line([line for line in _last_lines(at.quote(end, 2 * len(end) + 10)) if line not in found.verdicts])


def _of_tool(call: Call, result: ToolResult, at: Moment) -> Failure:
    """Uses the first line: a tool's own error comes first, followed by its input or by the page that it saw."""
    lines = window(result.text, 2_000, 1).split("\n", 8)[:8]
    line = next((line for line in lines if line.strip() and not line.startswith("#")), "")
    subject = call.name if call.kind == "other" else call.target
    mark = digest(f"{subject} {normalised(line)}")
    excerpt = line or ("Timed out" if result.outcome == "timeout" else "Failed with no output")
    return Failure(mark, one_line(at.quote(excerpt, _EXCERPT_CHARS)), error_marks=(mark,))


def _spelt(command: Command) -> str:
    """Its last run, in the fixed form that stored signatures were made from."""
    return "".join(f"(Run(action={run.action!r}, words={run.words!r}),)" for run in command.runs[-1:]) or "()"
