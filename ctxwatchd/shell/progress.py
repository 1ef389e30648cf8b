"""How a program ended, where its exit status does not tell: what it got done, and what it says of itself."""

import re

from ctxwatchd.shell.commands import Command
from ctxwatchd.shell.output import window
from ctxwatchd.shell.syntax import split, unquoted

_MAX_FIGURES = 6
_END_CHARS = 2_000  # searched at each end of an output
_MAX_CHARS = 600  # of the text that is searched, which bounds the cost of every pattern

# A share, the N of N/M, or a count of things. No time, size, date, place or step of a build.
_FIGURE = re.compile(
    r"(?<![\w./:\[-])(?<!\[ )(\d{1,6}(?:\.\d{1,3})?)(?= ?%|(?:/| of | out of )\d++(?![/\]])"
    r"| (?:\w{1,12} )?(?:problems?|warnings?|offen[sc]es?|issues?|violations?|findings?|vulnerabilit|files?|tests?"
    r"|cases?|checks?|mismatch|differences?|pass|remaining|left|missing))"
)
# Lines with progress counters, whose figures vary by chance.
_TICKS = re.compile(r"(?i)attempt|retry|tries|loading|building|compiling|progress|\beta\b|%\|")
_FINISHED = re.compile(r"Successfully \w|(?:✨ *+)?Done in |(?i:wrote|saved) |.*\b(?i:build) (?:complete|succe)")
_PART_OF_ERROR = re.compile(
    r"[^A-Za-z0-9]|(?:LINE|HINT|DETAIL|CONTEXT|Require stack|Node\.js)\b"
    r"|.*(?i:fail|cannot|can't|error|unable|invalid|not found|denied|missing|abort|exit|usage|please|\btry\b)"
)
_SERVING = re.compile(
    r"(?i)\b(?:listening|serving|running (?:on|at)|startup complete|watching|ctrl.c|ready (?:in|on|to accept)"
    r"|started (?:on port|server|\w{1,40} in)|(?:server|app|application|service)"
    r" (?:is )?(?:started|ready|running|up))\b"
    r"|http://(?:localhost|127\.|0\.0\.0\.0)"
)

_ECHOED_STATUS = re.compile(r"(?i)(?:exit|status|rc|code)\w{0,5}[ :=]{1,3}(\d{1,3})\s*+$")
_HTTP_STATUS = re.compile(r"(?<![\w.])([45]\d\d)\s*+$")
_TEMPORARY_SCRIPT = re.compile(r"(?m)(?:^|&& |; )(?:(?:ba|z)?sh |python3? |node )?/tmp/[\w.-]{1,80}+(?:\s|$)")
_NOT_STARTED = re.compile(r"command not found|No tests found|no tests ran")
_INDEX_ONLY = {"--cached", "--staged"}
_COMMIT = re.compile(r"^\[[^\]\n]{1,120}? ([0-9a-f]{7,12})\] ([^\n]++)", re.MULTILINE)
_PULL_REQUEST = re.compile(r"https://[\w./-]{1,200}/(?:pull|merge_requests)/\d{1,9}")
_BRANCH = re.compile(r"^(?:Switched to (?:a new )?branch '|Already on '|On branch )([^\s']{1,200})", re.MULTILINE)
_TERMINATED = re.compile(r"Terminated|SIGTERM")
_ERROR_OPENING = re.compile(r'Error[: ]|ERROR|### Error|\{"error": ?"|MCP error|Failed to ')
_DOUBTFUL = re.compile(r"(?i)\b(?<!\b0 )(?<!no )(?:errors?|fail(?:ed|ures?)?)\b(?![:=]? ?0|[\w./-])")


def figures_in(lines: list[str]) -> tuple[float, ...]:
    """The measures in these lines, such as a coverage or a number of warnings."""
    found = [
        float(figure)
        for line in lines
        if (figures := _FIGURE.findall(line, 0, _MAX_CHARS)) and not _TICKS.search(line, 0, _MAX_CHARS)
        for figure in figures
    ]
    return tuple(found[-_MAX_FIGURES:])


def finished(after_error: str, command: str) -> bool:
    """Whether the last line is the program's own report of success, and not an `echo` in the agent's command."""
    last = after_error.rstrip().partition("\n")[2].rpartition("\n")[2][:_MAX_CHARS]
    return _FINISHED.match(last) is not None and last not in command


def carried_on(after_error: str) -> bool:
    """Whether ordinary output follows the error's line: no stack, and no advice."""
    lines = after_error[:_MAX_CHARS].split("\n")[1:]
    return any(line and not _PART_OF_ERROR.match(line) for line in lines)


def is_serving(output: str) -> bool:
    return _SERVING.search(output[-_MAX_CHARS:]) is not None


def echoed_status(output: str) -> int | None:
    """What `; echo "exit: $?"` printed."""
    return int(found[1]) if (found := _ECHOED_STATUS.search(output[-40:])) else None


def http_status(output: str) -> str:
    """A failing status that stands alone at the end, as curl's `-w` prints it."""
    return found[1] if (found := _HTTP_STATUS.search(output[-20:])) else ""


def was_terminated(output: str) -> bool:
    return _TERMINATED.search(output[-200:]) is not None


def opens_with_error(output: str) -> bool:
    """Whether it starts like an error, which is the only sign when a tool's server sets no error flag."""
    return _ERROR_OPENING.match(output) is not None


def ends_in_doubt(output: str) -> bool:
    """Whether the place where a check prints its totals speaks of errors, in whatever form."""
    return _DOUBTFUL.search(output[-300:]) is not None


def commits_in(output: str) -> list[tuple[str, str]]:
    """The id and subject of each commit that git says it made."""
    return _COMMIT.findall(window(output, _END_CHARS, _END_CHARS))


def pull_request_in(output: str) -> str:
    return found[0] if (found := _PULL_REQUEST.search(window(output, _END_CHARS, _END_CHARS))) else ""


def branch_in(output: str) -> str:
    """The branch that git last says it is on."""
    return "".join(_BRANCH.findall(window(output, _END_CHARS, _END_CHARS))[-1:])


def discarded_by(line: str) -> list[str]:
    """The files that a command removes, moves away or restores, as it names them."""
    found: list[str] = []
    for simple in split(line) if any(word in line for word in ("rm ", "mv ", "restore ", "checkout -- ")) else ():
        words = [unquoted(word) for word in simple.words[simple.words[:1] == ["git"] :]]
        named = [word.removeprefix("./") for word in words[1:] if word[:1] != "-"]
        if words[:1] == ["mv"]:
            found += named[:-1]
        elif (words[:1] in (["rm"], ["restore"]) or words[:2] == ["checkout", "--"]) and not _INDEX_ONLY & {*words}:
            found += named
    return [name.lstrip("/") for name in found]


def is_throwaway(line: str) -> bool:
    """Whether it runs a script from the temporary folder, which is a probe and not one of the project's checks."""
    return "/tmp/" in line and _TEMPORARY_SCRIPT.search(line) is not None


def did_not_start(output: str) -> bool:
    """Whether a check found no program to run, or no tests. It has then neither passed nor failed."""
    return len(output) < _END_CHARS and _NOT_STARTED.search(output) is not None


def stashes_left(command: Command, output: str, worked: bool) -> int:
    """By how many the stashes grew. A line that failed may not have come as far as its `git stash pop`."""
    if not command.goes_back or "No local changes to save" in (output := window(output, _END_CHARS, _END_CHARS)):
        return 0
    return command.stashes if worked else output.count("Saved working directory") - output.count("Dropped refs/stash")
