"""Finds the errors and the failing tests in a tool's output, by the shapes that tool chains give them."""

import re

from msgspec import Struct, field

from ctxwatchd.text.clean import printable

_MAX_LINE_CHARS = 300  # of a line that is matched; this bounds the cost of every pattern below
_MAX_LINES_PER_HINT = 24  # from the end; a build can print thousands

# A line is looked at only if it holds one of these. A plain search finds them far quicker than a pattern.
_HINTS = (
    "rror",
    "ERR",
    "fail",
    "Fail",
    "FAIL",
    "atal",
    "FATAL",
    "Exception",
    "panic",
    "not ok",
    "not found",
    "E   ",
    ") test ",
)
# These come at the end of the output, if at all, so they are looked for only there.
_CLOSING_HINTS = (
    *(
        "denied",
        "refused",
        "imed out",
        "No such",
        "No module",
        "No route",
        "Unable to",
        "Could not",
        "Cannot ",
        "Can't ",
    ),
    *("rejected]", "CONFLICT", "ion fault", "HTTP", "BackOff", "statusCode", "E: ", "curl: (", "already in use"),
    *("undefined ref", "not recognized", ": *** "),
)
_CLOSING_CHARS = 600
_PLACE_HINTS = (".go:", ".ex:", ".exs:", ".py:", ".rb:", ".ts:", ".tsx:", ".js:", ".rs:", ".kt:", ".java:")
_TEX_HINTS = ("! Undefined ", "! Missing ")
_SYMBOLS = ("✗", "✕", "×", "✘", "●", "❌", " › ")

_PREFIX = re.compile(
    r"[\s┃│>]*+(?:\d{1,6}[→\t]\s*+)?"  # a file viewer's line number
    r"(?:[^\t]{1,40}\t[^\t]{1,60}\t(?=\d{4}-))?"  # a CI log's job and step
    r"(?:\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d[\d.,]*+Z?\]? ++)?"
    r"(?:#\d{1,3} [\d.]++ |\[(?:stderr|stdout|test|lint|build)\] |[\w@/.-]++:(?:test|build|lint): "
    r"|[A-Za-z][\w-]*+ ++\| )?\s*+"
)
_TEST = re.compile(
    r"(?:FAILED|ERROR) (\S+::\S+|\S+\.py|test\w+)"  # pytest
    r"|((?=\S+?::\S)\S++) (?:FAILED|ERROR)"
    r"|--- FAIL: (\S+)"  # go
    r"|(?:FAIL|ERROR): (test\w*)"  # unittest
    r"|test (\S+) \.\.\. FAILED"  # cargo
    r"|FAIL +(?:\[[^\]]*+\] +)?(\S+ > .+|\S+ \S+::\S+)"  # vitest, nextest
    r"|● (?!Console|Test suite|Validation|process\.)(.+)"  # jest
    r"|(?:[✕×]|✘ +\d+) +(?:\[\w+\] › )?(.+)"
    r"|\d+\) (?:test |\[\w+\] › )(.+)"  # ExUnit, Playwright
    r"|rspec \S+ # (.+)"
    r"|not ok \d+ (?:- )?(.+)"  # TAP, bats
    r"|(\S+ > .+) FAILED"  # Gradle
    r"|\[ERROR\] +([\w.]*Test\w*\.\w+)"  # Maven
    r"|\[ +FAILED +\] (\w+\.\w+)"  # GoogleTest
    r"|(?:Failed|\(fail\)) (.+) \[[<\d. ]++m?s\]"  # dotnet, bun
    r"|Test Case '(.+)' failed"  # XCTest
)
_TEST_SUFFIX = re.compile(r"(?<! ) ++(?:\(?[\d.]++ ?m?s\)?|─++|\(retry #\d++\))$")
# Lines that say that something failed, but not what.
_VERDICT = re.compile(
    r"FAIL(?:ED)?(?:$|\s++(?:\S++(?:\s++\(?[\d.]++ ?s\)?| \[\w++ failed\])?$|\(\w++=))|FAILURE: Build|BUILD FAIL"
    r"|(?:\[ERROR\] |\[INFO\] )?BUILD FAILURE|g?make(?:\[\d++\])?: \*\*\* \[|(?:\[\S++\] )?ERROR task failed"
    r"|npm (?:ERR!|error) (?:code \w++$|path|command|Lifecycle|A complete|workspace|location|errno)"
    r"|ELIFECYCLE|error Command failed|error: (?:could not compile|aborting due|test failed|script )"
    r"|error: (?:[Rr]ecipe|failed to push some)|husky - |##\[error\]Process completed"
    r"|Failed to compile|test result: FAILED|ERROR: (?:Job failed|failed to (?:solve|build): process)"
    r"|! ++==> Fatal error|Build error occurred|\[FAILED\]"
    r"|\*\* (?:BUILD|TEST) FAILED|Error: (?:Process completed|Command failed)|error during build"
    r"|[^\t]++\tfail\t|.{0,200} failed with exit code \d++$|ERR_PNPM_RECURSIVE"
    r"|\*\* \(CompileError\) .*cannot compile module"
    r"|error: (?:emit-module|fatalError|subprocess-exited|command '.*' failed)"
    r"|\[ERROR\](?: (?:COMPILATION ERROR|-> \[Help|To see the|Re-run Maven|For more info|\[Help"
    r"|.*Compilation failure)|$)"
    r"|(?:collect2|clang): error: (?:ld returned|linker command)"
    r"|ERROR: (?:Failed building wheel|Could not build wheels)"
)
_COUNT = re.compile(
    r"(?<![\w.])(\d{1,6}) (?:tests? )?(?:failed|failures?|failing|fail|errors?)(?=$|[,.;)|]| +(?:in|[|(\d=]|gen|and))"
    r"|(?<![\w.])(\d{1,6}) tests failed out of"
    r"|(?:Total errors|Failures|Failed|failures|# fail)[:= ] {0,6}(\d{1,6})\b"
)
_PASSED_HINTS = ("pass", "ok", "OK", "PASS", "0 failures", "0 errors", "SUCCESS", "successfully", "uilt in", " issues")
_PASSED = re.compile(
    r"\b\d{1,6} pass(?:ed|ing)?\b|\b0 (?:failures|errors)|^(?:ok\s|OK\b|PASS\b)|BUILD SUCCESS|[Bb]uilt in \d"
    r"|[Cc]ompiled successfully|All checks passed|passed successfully|[Tt]ests passed"
    r"|\b0 issues|no issues|test result: ok",
    re.MULTILINE,
)
_PLACE = r"[\w./\\@~\[\]-]{1,200}+"
_LOCATED = re.compile(rf"({_PLACE})(?<=[A-Za-z])(?::(\d++)(?::\d++)?|\((\d++),\d++\))(?::| -) ?(?=\S)")
_ERROR = re.compile(
    r"(?:\[|Uncaught |Caused by: |Unhandled \w+: )?(?>(?:[\w$]++(?:\.|::))*)\w*(?:Error|Exception)(?: \[\w++\])?:"
    r"|E   +\S|\*\* \(\w|panic: |thread '.*panicked|Exception in thread"
    r"|CONFLICT \(|! \[(?:remote )?rej"
    r"|(?:[\w./+-]++: ){0,2}\[?(?:error|ERROR|Error|fatal|FATAL|Fatal)(?: error)?"
    r"(?:\[\w++\]| [A-Z]++\d++)?(?::|\]| from | response from )"
    r"|ERROR +\S|npm (?:ERR!|error) |ERR_[A-Z_]++|[❌✗] |(?:FAIL|FAILED)[: ]|\d++:\d++ ++error |curl: \(\d"
    r"|(?:Failed|Unable|Could not|Cannot|Can't) (?:to )?[a-z]++ |(?:Type|Syntax|Parse) error|Module not found"
    r"|(?:< )?HTTP(?:/[\d.]++|[ _](?i:status|code):?|:)? ?[45]\d\d"
    r"|\{?\"errors?\": ?[\"{\[][^\"\]]"
    r"|[╷│ ]*+Error: |E: \w"
    r"|g?make(?:\[\d++\])?: \*\*\* (?!Waiting)|! (?:Undefined|Missing|LaTeX Error)"
)
_TROUBLE = re.compile(
    r"command not found|No such file or directory|[Pp]ermission denied|[Cc]onnection (?:refused|timed out)|ECONNREFUSED"
    r"|EADDRINUSE|[Aa]ddress already in use|(?:Request|Operation|[Tt]est) timed out|Could not resolve|No route to host"
    r"|undefined reference to|CrashLoopBackOff|ImagePullBackOff|\(HTTP [45]\d\d\)|Internal Server Error|No module named"
    r"|\"statusCode\": ?[45]\d\d|Segmentation fault|is not recognized as|core dumped"
)
_SOURCE_CODE = re.compile(r"[-+] |[-+]\t|//|/\*|\* |# |\d++ ?\||at |return |throw |raise |if |✓|✔|(?:npm )?(?i:warn)")
_MILD = re.compile(r"(?i:warning|note|info|help)\b")
_FRAME = re.compile(r"in |\(test\)|[\w. ]++[\w?!]*+/\d++$")  # a line of a stack, not an error
_RUST_PLACE = re.compile(r"--> ([^\s:]{1,200}:\d{1,7})")
_PASS_COUNT = re.compile(r"(?<!\d)(\d{1,6}) (?:passed|passing|tests,|examples,)")
_ASIDES = ("hint:", "npm warn", "npm error")
_LONG_WORD_CHARS = 20
_EXPECTATION = re.compile(r"\b(?:expected|want|got|assert|should)\b|Error\b|panic")
_LOGGED = re.compile(r"\b(?:INFO|DEBUG)\b")
_COMPLAINT = re.compile(r"(?i)\b(?:fail|cannot|can't|error|unable|invalid|not found|denied|missing|unknown|required)")
_PYTHON_FRAME = re.compile(r'File "([^"<\n]{1,200})", line (\d{1,7})')
_EXCEPTION = re.compile(r"\b[A-Z][A-Za-z]{1,40}(?:Error|Exception)\b")
_CRASH = re.compile(r"(?:Key|Type|Name|Attribute|Index|Syntax|Import|ModuleNotFound|Reference)Error\b")
_RAISED = re.compile(r"(?>(?:\w++\.)+)[A-Z]\w++(?::|$)")
_STATUS_FOLLOWS = re.compile(r"(?:HTTP(?:/[\d.]++|[ _](?i:status|code))?|statusCode\"|returned error):? ?$")

_VARYING = re.compile(
    r"/(?:tmp|var/folders|private)/\S++|\b0x[0-9a-f]++|\b(?=[a-f-]{0,40}\d)[0-9a-f][0-9a-f-]{6,128}+\b"
    r"|(?<![\w.])(?!\d{1,3}\.\d{1,3}\.\d{1,3}\.\d)\d[\d.:]*+"
)


class Findings(Struct, gc=False):
    """Raw lines, in the order of the output."""

    tests: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    verdicts: list[str] = field(default_factory=list)  # such as "BUILD FAILED" or "3 failed"
    count: int = 0  # of failures, by the tool's own summary
    passed: int = 0
    last_error_at: int = -1  # offset in the text


def window(text: str, head: int, tail: int) -> str:
    """Whole lines from both ends of the text, without colours. Half a line could hold half a secret."""
    if len(text) > head + tail:
        start, end = text[:head].rpartition("\n")[0], text[-tail:].partition("\n")[2]
        text = f"{start}\n{end}" if start or end else text[: head + tail].rpartition(" ")[0]
    return printable(text) if "\x1b" in text or "\r" in text else text


def scan(text: str, *, failed: bool) -> Findings:
    """`failed` says that something is known to be wrong, so that any `file:line: message` counts."""
    found = Findings()
    for start in _candidates(text, failed):
        end = text.find("\n", start)
        whole = text[start:end] if end >= 0 else text[start:]
        prefix = _PREFIX.match(whole, 0, _MAX_LINE_CHARS)
        whole = whole[prefix.end() if prefix else 0 :].rstrip()
        line = whole[:_MAX_LINE_CHARS]
        if _SOURCE_CODE.match(line) and not line.startswith("# fail"):
            continue
        if test := _TEST.match(line):
            if len(whole) == len(line) or test.end() < len(line):
                found.tests.append(_TEST_SUFFIX.sub("", test[test.lastindex or 0]))
            if whole[test.end() :].startswith((" - ", ": ")):
                found.errors.append(whole[test.end() + 2 :].strip())
        elif counts := ("ail" in line or "error" in line) and _COUNT.findall(line):
            if count := sum(int("".join(groups)) for groups in counts):
                found.count = max(found.count, count)
                found.passed = int(passed[1]) if (passed := _PASS_COUNT.search(line)) else found.passed
                found.verdicts.append(whole.strip("= "))
        elif _VERDICT.match(line):
            found.verdicts.append(whole)
        elif _is_error(line, failed):
            found.errors.append(whole.removeprefix("E   ").lstrip() + _continuation(text, line, end))
            found.last_error_at = start
    if not found.errors and 'File "' in text[-_CLOSING_CHARS:]:
        _add_raised(found, text.rstrip())
    return found


def _add_raised(found: Findings, text: str) -> None:
    """A Python traceback ends with its exception, whatever the class is called."""
    start = text.rfind("\n") + 1
    if _RAISED.match(text, start):
        found.errors.append(text[start:])
        found.last_error_at = start


def _candidates(text: str, failed: bool) -> list[int]:
    """Where the lines start that may matter."""
    starts: dict[int, None] = {}
    closing = text if failed else text[-_CLOSING_CHARS:]
    hints = [hint for hint in _HINTS if hint in text] + [hint for hint in _CLOSING_HINTS if hint in closing]
    if failed:
        hints += (*_PLACE_HINTS, *_TEX_HINTS)
    if not text.isascii():
        hints += _SYMBOLS
    for hint in hints:
        position, left = text.rfind(hint), _MAX_LINES_PER_HINT
        while position >= 0 and left:
            start = text.rfind("\n", 0, position) + 1
            starts[start] = None
            position, left = text.rfind(hint, 0, start), left - 1
        if position >= 0:  # the first error is often the cause of the rest
            starts[text.rfind("\n", 0, text.find(hint)) + 1] = None
    return sorted(starts)


def _is_error(line: str, failed: bool) -> bool:
    if located := _LOCATED.match(line):
        message = line[located.end() :]
        if _MILD.match(message) or _FRAME.match(message):
            return False
        return failed or message.startswith(("error", "fatal error", "Error"))
    return bool(_ERROR.match(line) or _TROUBLE.search(line))


def _continuation(text: str, line: str, end: int) -> str:
    """The next line, where this one only announces it."""
    if end < 0 or not (line.endswith(":") or " " not in line):
        return ""
    following, newline, _ = text[end : end + _MAX_LINE_CHARS].lstrip().partition("\n")
    return f" {following}" if newline or end + _MAX_LINE_CHARS >= len(text) else ""


def shows_success(text: str) -> bool:
    """Whether the output ends with a tool's own report of success."""
    end = window(text, 0, 400)
    return any(hint in end for hint in _PASSED_HINTS) and _PASSED.search(end) is not None


def lead_error(found: Findings, text: str) -> str:
    """A traceback ends with its cause, a compiler starts with it, and a test may log other things first."""
    if not found.errors or "Traceback (most" in text:
        return "".join(found.errors[-1:])
    stated = (error for error in found.errors if found.tests and _EXPECTATION.search(error, 0, _MAX_LINE_CHARS))
    unlogged = (error for error in found.errors if not (found.tests and _LOGGED.search(error, 0, _MAX_LINE_CHARS)))
    return next(stated, next(unlogged, ""))


def telling_line(lines: list[str]) -> str:
    """Of output in no known shape, the line most likely to say what is wrong."""
    # A long word on its own may be a line of a key, which redaction knows only by the lines around it.
    lines = [line for line in lines if not line.startswith(_ASIDES) and (" " in line or len(line) < _LONG_WORD_CHARS)]
    complaint = next((line for line in lines if _COMPLAINT.search(line, 0, _MAX_LINE_CHARS)), "")
    return complaint or " ".join(lines[-2:])


def exception_in(error: str) -> str:
    return found[0] if (found := _EXCEPTION.search(error)) else ""


def is_crash(error: str) -> bool:
    """Whether the error is a bug in the script itself, and so says nothing about the service that it queried."""
    return _CRASH.match(error) is not None


def place_of(error: str, text: str) -> str:
    """`file:line` of an error, or of the innermost frame of a Python traceback."""
    if located := _LOCATED.match(error):
        return f"{located[1]}:{located[2] or located[3]}"
    if rust := _RUST_PLACE.search(text, max(text.find(error), 0)):
        return rust[1]
    frames = _PYTHON_FRAME.findall(text) if 'File "' in text else ()
    return next((f"{path}:{line}" for path, line in reversed(frames) if "/lib/python" not in path), "")


def normalised(line: str) -> str:
    """The line without what differs between two runs: numbers, ids, temporary paths, and the folder of a place."""
    line = line[:_MAX_LINE_CHARS]
    if located := _LOCATED.match(line):
        line = f"{located[1].rpartition('/')[2]} {line[located.end() :]}"
    return " ".join(_VARYING.sub(_placeholder, line).split())


def _placeholder(varying: re.Match[str]) -> str:
    if len(varying[0]) == 3 and _STATUS_FOLLOWS.search(varying.string, max(0, varying.start() - 20), varying.start()):
        return varying[0]
    # A temporary folder varies; the file's name tells the items of a batch apart.
    name = varying[0].rpartition("/")[2] if varying[0][0] == "/" else ""
    return name if "." in name and not name.startswith("tmp") else "#"
