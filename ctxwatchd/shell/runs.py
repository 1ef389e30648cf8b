"""One program as it was run: found behind its launchers, and named by its verbs."""

import re
from functools import lru_cache

from msgspec import Struct

from ctxwatchd.shell import programs
from ctxwatchd.shell.programs import Kind, Launcher
from ctxwatchd.shell.syntax import unquoted

_CACHED_ACTIONS = 256
_MAX_VERB_CHARS = 40
_ASSIGNMENT = re.compile(r"\w++\+?=")
_VERBOSITY = re.compile(
    r"-(?:[vqsx]{1,4}|r[aAfEx]{1,2})$|--(?:no-?)?(?:verbos|quiet|silent|debug|info|stacktrace|trace|tb|colou?r|reporter"
    r"|format|output-format|message-format|pretty|capture|show-?|log-?level|progress|full-trace|header|json)"
)
_VERBOSITY_VARIABLE = re.compile(
    r"(?:\w{0,30}?(?:BACKTRACE|DEBUG|VERBOS|TRACE|COLOR|UNBUFFERED|FAULTHANDLER)\w*+"
    r"|(?:\w{1,30}_)?LOG(?:_\w++|LEVEL)?|V|COLUMNS|TERM|(?:GIT_)?PAGER)="
)
_WORD = re.compile(r"[a-z\d]++")
_NAME = re.compile(r"\w++")
_SCRIPT = re.compile(r"\.[a-z]{1,4}$")


class Run(Struct, frozen=True, gc=False, array_like=True):
    action: str  # such as "go test" or "python manage.py"
    words: tuple[str, ...] = ()  # its arguments, without redirections and switches of verbosity

    @property
    def program(self) -> str:
        return self.action.partition(" ")[0]

    @property
    def kind(self) -> Kind | None:
        """The kind of check that it is, if it is one."""
        if self.action in programs.FRONT_ENDS and self.words:
            return _kind_of(f"{self.program} {self.words[0]}")
        if self.program in programs.SEVERAL_GOALS:
            return next(filter(None, map(programs.GOALS.get, reversed(self.words))), None) or _kind_of(self.action)
        return "tests" if self.program == "node" and "--test" in self.words else _kind_of(self.action)

    @property
    def wraps(self) -> bool:
        """Whether it is the project's own script or task, and so may run any tool."""
        return self.program in programs.TASK_RUNNERS or _SCRIPT.search(self.action) is not None

    @property
    def is_special_suite(self) -> bool:
        return names_special_suite(self.action, *self.words)

    def is_named(self, names: frozenset[str], arguments: int = 0) -> bool:
        """Whether one of these is a word of its action, or of its first arguments."""
        text = " ".join((self.action, *(word for word in self.words[:arguments] if " " not in word)))
        return not names.isdisjoint(_NAME.findall(text))


class Launch(Struct, gc=False):
    """A simple command, past its assignments and launchers."""

    program: str = ""
    arguments: tuple[str, ...] = ()
    setup: str = ""  # the variables that it sets, other than for verbosity
    limited: bool = False  # it runs under a time limit


def names_special_suite(*texts: str) -> bool:
    text = " ".join(texts).lower()
    return any(suite in text for suite in programs.SPECIAL_SUITES)


def launched_by(words: list[str]) -> Launch:
    launch, position = Launch(), 0
    while position < len(words):
        word = words[position]
        position += 1
        if "=" in word and _ASSIGNMENT.match(word):
            launch.setup += "" if _VERBOSITY_VARIABLE.match(word) else word
            continue
        program = unquoted(word).rpartition("/")[2].lower().removesuffix(".exe")
        if program.startswith(("python", "pip3")):
            program = program.rstrip("0123456789.")
        launch.limited |= program in programs.TIME_LIMITS
        if (inner := _launched_at(program, words, position)) is None:
            launch.program, launch.arguments = program, tuple(words[position:])
            break
        position = inner
    return launch


def run_of(launch: Launch) -> tuple[Run, bool]:
    """Also whether it carries its own program, as `python -c` does. Adds make's variables to the launch's setup."""
    program, previous, inline = launch.program, "", False
    words: list[str] = []
    valued = programs.VALUED.get(program, "").split()
    action, wants_verb = program, program in programs.WITH_VERBS or program in programs.INTERPRETERS
    for word in launch.arguments:
        if program in programs.INTERPRETERS and wants_verb and word in ("-c", "-e", "--eval", "-", "-Command"):
            inline, wants_verb = True, False
        elif word[0] == "-":
            words += () if _VERBOSITY.match(word) else (word,)
        elif program == "make" and "=" in word:
            launch.setup += "" if _VERBOSITY_VARIABLE.match(word) else word
        elif wants_verb and previous not in valued and not (word.isdecimal() or word[0] == "+"):
            if word != "run" or program not in programs.SCRIPT_RUNNERS:
                action += f" {unquoted(word).rpartition('/')[2][:_MAX_VERB_CHARS]}"
                wants_verb = action in programs.VERB_GROUPS
        elif not (previous.startswith("--") and "=" not in previous and _VERBOSITY.match(previous) and word.isalpha()):
            words.append(word)
        previous = word
    return Run(action, tuple(words)), inline


def _launched_at(program: str, words: list[str], position: int) -> int | None:
    """Where the program that this one launches stands; None if it launches none."""
    if program == "python":
        options = words[position : _past_options(words, position, programs.VALUED[program])]
        return position + options.index("-m") + 1 if "-m" in options else None
    if program == "command" and words[position : position + 1] in (["-v"], ["-V"]):
        return None
    name = program
    while name not in programs.LAUNCHERS:
        position = _past_options(words, position, programs.VALUED.get(program, ""))
        if position >= len(words) or (name != program and name not in programs.VERB_GROUPS):
            return None
        name, position = f"{name} {words[position]}", position + 1
    return _past_launcher(programs.LAUNCHERS[name], words, position)


def _past_launcher(launcher: Launcher, words: list[str], position: int) -> int | None:
    if launcher.after:
        return next((at + 1 for at in range(position, len(words)) if words[at] in launcher.after.split()), None)
    return _past_options(words, _past_options(words, position, launcher.valued) + launcher.operands, "")


def _past_options(words: list[str], position: int, valued: str) -> int:
    takes_value = valued.split()
    while position < len(words) and words[position][0] == "-":
        position += 1 + (words[position] in takes_value)
    return position


@lru_cache(_CACHED_ACTIONS)
def _kind_of(action: str) -> Kind | None:
    """By whole words, the first or the last of a name: `run_tests.sh` is a test, and `latest_prices.py` is none."""
    action = action.removeprefix("ssh ").lower()
    program, _, goal = action.partition(" ")
    if action in programs.CHECK_ACTIONS or program in programs.NEVER_CHECKS:
        return programs.CHECK_ACTIONS.get(action)
    for name in (goal, program) if goal else (program,):
        words = _WORD.findall(_SCRIPT.sub("", name))
        for word in (name, *(words if ":" in name else words[:1] + words[-1:])):
            if kind := programs.GOALS.get(word) or programs.CHECKERS.get(word):
                return kind
    return "other" if program in programs.COMPILERS and not (goal and program in programs.WITH_VERBS) else None
