"""Signs in an output that a program got somewhere, although it printed an error or did not exit cleanly."""

import re

_MAX_FIGURES = 6
_MAX_CHARS = 600  # of the text that is searched, which bounds the cost of every pattern

# A share, the N of N/M, or a count of things. No time, size, date, place or step of a build.
_FIGURE = re.compile(
    r"(?<![\w./:\[-])(?<!\[ )(\d{1,6}(?:\.\d{1,3})?)(?= ?%|(?:/| of | out of )\d++(?![/\]])"
    r"| (?:\w{1,12} )?(?:problems?|warnings?|offen[sc]es?|issues?|violations?|findings?|vulnerabilit|files?|tests?"
    r"|cases?|checks?|mismatch|differences?|pass|remaining|left|missing))"
)
_TICKS = re.compile(r"(?i)attempt|retry|tries|loading|building|compiling|progress|\beta\b|%\|")  # they vary by chance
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
    """Whether the last line is the program's word that it did its job, and no `echo` of the agent's."""
    last = after_error.rstrip().partition("\n")[2].rpartition("\n")[2][:_MAX_CHARS]
    return _FINISHED.match(last) is not None and last not in command


def carried_on(after_error: str) -> bool:
    """Whether ordinary output follows the error's line: no stack, and no advice."""
    lines = after_error[:_MAX_CHARS].split("\n")[1:]
    return any(line and not _PART_OF_ERROR.match(line) for line in lines)


def is_serving(output: str) -> bool:
    return _SERVING.search(output[-_MAX_CHARS:]) is not None
