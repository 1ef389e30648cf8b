"""What a command line is for: looking, waiting, checking or changing. Every other package asks here."""

import re
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct, field

from ctxwatchd.shell import programs
from ctxwatchd.shell.programs import Kind
from ctxwatchd.shell.runs import Launch, Run, launched_by, run_of
from ctxwatchd.shell.syntax import Simple, split, unquoted

_CACHED_COMMANDS = 128  # a line is asked about at its call and at its result, and agents repeat theirs
_MAX_NESTING = 2  # `ssh host "bash -c '...'"`
_LOG_ENDINGS = (".output", ".log", ".out", ".err")
_CAPTURED = re.compile(
    r"^/(?:private/)?tmp/|(?:\b|_)(?:out(?:put)?|log|results?|err(?:ors?)?)(?:[-_\d]\w{0,30})?\.txt$"
)
_OLDER_STATE = re.compile(r"HEAD[~^]\S*+|[0-9a-f]{7,40}|(?:origin/)?(?:main|master)")
_MESSAGE_OPTION = re.compile(r"-[a-z]{0,4}m|--message")
_BESIDE_RESUME = {"ctxwatchd", "git", "ls", "pwd", "echo", "true", "head", "tail"}
_STOPPING = {"down", "stop", "kill"}
_COUNT = re.compile(r"\+?\d++")


class Command(Struct, gc=False):
    """Shared through a cache, so never changed once it has been read."""

    runs: tuple[Run, ...] = ()  # what it is run for; none if it only looks
    started: tuple[str, ...] = ()  # all programs in it, those that only look too
    checks: dict[Kind, str] = field(default_factory=dict)  # the checks that it runs, each with its part of the line
    changes: bool = False  # it may change something, so that a later try could turn out differently
    masked: bool = False  # a pipe or a later command hides the exit status
    filtered: bool = False  # a filter may have dropped the errors as well
    greps: bool = False  # the filter is a search, so only the matching lines are left
    unseen: bool = False  # its output goes to a file, or it runs on by itself
    ends_looking: bool = False  # it ends with a program that only looks, so an exit status of 1 may mean "no match"
    asks_version: bool = False
    limited: bool = False  # runs under timeout(1)
    setup: str = ""  # the variables that it sets and the programs that it runs beside its checks
    script: bool = False  # carries its own program, as `python -c` does, so a changed line is a new approach
    opaque: bool = False  # only its digest is known
    log: str = ""  # the log file that it reads
    printed: str = ""  # the file that it prints, if it does nothing else
    outputs: tuple[str, ...] = ()  # the files that it sends output to
    written: tuple[str, ...] = ()  # those of them that it fills with text of its own, which is an edit
    commit: str | None = None  # the subject given to `git commit`; empty if it commits without one
    amends: bool = False
    ours: str = ""  # the command of ctxwatchd's that it runs before any other program
    new_branch: str = ""  # that it makes and checks out
    stashes: int = 0  # that it makes, less those that it pops or drops
    goes_back: bool = False  # it stashes, bisects or checks out an older state
    stays_back: bool = False  # and does not return within the line

    @property
    def action(self) -> str:
        return self.runs[-1].action if self.runs else ""

    @property
    def is_check(self) -> bool:
        return bool(self.runs) and _only_checks(self.runs[-1])

    @property
    def tests(self) -> bool:
        return bool(self.runs) and self.runs[-1].kind == "tests"

    @property
    def waits(self) -> bool:
        return self.starts(programs.WAITING)

    @property
    def prints_a_note(self) -> bool:
        """Whether it runs `ctxwatchd resume`, and nothing that could print a file in its place."""
        others = {name.partition(" ")[0] for name in self.started} - programs.NEUTRAL - programs.WAITING
        return self.ours == "resume" and others <= _BESIDE_RESUME

    @property
    def kills(self) -> bool:
        return self.starts(programs.KILLING) or any(run.action.rpartition(" ")[2] in _STOPPING for run in self.runs)

    @property
    def probes(self) -> bool:
        """Whether it asks if something exists before it uses it."""
        return self.starts(programs.TESTING_EXISTENCE)

    @property
    def inquires(self) -> bool:
        """Whether it makes sure of a file or a program: it lists, tests, removes or asks for a version."""
        return self.probes or self.starts(programs.NAMING_FILES | {"rm"}) or self.asks_version

    @property
    def rewrites(self) -> bool:
        """Whether it changes files that it names, as a formatter does."""
        return self.action in ("write", "git restore") or "format" in self.checks

    @property
    def opens_request(self) -> bool:
        return any(run.action in ("gh pr create", "glab mr create") for run in self.runs)

    @property
    def asks_status(self) -> bool:
        return not self.tests and any(
            run.action in programs.STATUS_ACTIONS or run.is_named(programs.STATUS, arguments=3) for run in self.runs
        )

    @property
    def endless(self) -> bool:
        """A server or a watcher, which is meant to be cut off."""
        if not self.runs or "--watch" in (last := self.runs[-1]).words:
            return True
        return not self.tests and "-d" not in last.words and last.is_named(programs.ENDLESS)

    def starts(self, names: frozenset[str]) -> bool:
        return not names.isdisjoint(self.started)


@lru_cache(_CACHED_COMMANDS)
def read_command(line: str) -> Command:
    command, simples = Command(masked=line.endswith("…")), split(line)
    runs = _read_all(simples, command, 0)
    command.runs = tuple([run for run in runs if run.action not in programs.HOUSEKEEPING] or runs)
    command.changes = not all(_only_checks(run) or _only_asks(run) for run in runs)
    if len(runs) > 1:
        command.setup += " ".join(word for run in runs if not _only_checks(run) for word in (run.action, *run.words))
    if not runs:
        command.printed = _printed(simples)
    return command


def is_log(path: str) -> bool:
    """Whether the name is one that agents give to a command's output."""
    return path.endswith(_LOG_ENDINGS) or (path.endswith(".txt") and _CAPTURED.search(path) is not None)


def _only_checks(run: Run) -> bool:
    return run.kind not in (None, "format")


def _only_asks(run: Run) -> bool:
    return run.action.rpartition(" ")[2] in programs.ASKING or (bool(run.words) and run.words[0] in programs.ASKING)


def _read_all(simples: list[Simple], command: Command, depth: int) -> list[Run]:
    runs: list[Run] = []
    for simple in simples:
        command.masked |= bool(runs) and simple.before != "&&"
        found = _read_one(simple, command, depth)
        if simple.inner and not found:
            # A substitution mostly fetches an argument. It counts if it is a check, or all that the line does.
            inner = _read_all(simple.inner, Command(), depth)
            found = [run for run in inner if run.kind or (len(simples) == 1 and not command.started[-1])]
            command.checks |= {run.kind: simple.text for run in found if run.kind}
            command.unseen |= bool(found)
            command.masked |= bool(found and command.started[-1])
        runs += found
        if simple.in_background:
            command.masked = command.unseen = True
    return runs


def _read_one(simple: Simple, command: Command, depth: int) -> list[Run]:
    """Notes in `command` what one simple command shows, and returns what it runs to do more than look."""
    launch, piped = launched_by(simple.words), simple.before in ("|", "|&")
    program, arguments = launch.program, launch.arguments
    command.started += (program,)
    command.setup += launch.setup
    command.limited |= launch.limited
    command.script |= simple.has_document
    command.outputs += (simple.output,) if simple.output else ()
    if not program or program in programs.NEUTRAL or program in programs.WAITING:
        return []
    if program == "ctxwatchd":  # never the project's work, so it counts as a look
        is_first = all(one in programs.NEUTRAL or one in programs.WAITING for one in command.started[:-1])
        command.ours = command.ours or "".join(arguments[:1]) * is_first
        return []
    command.ends_looking = program in programs.LOOKING
    if command.ends_looking:
        return _read_look(simple, launch, piped, command)
    if depth < _MAX_NESTING and arguments and arguments[-1][0] in "\"'":
        if program == "ssh":
            return _read_remote(unquoted(arguments[-1]), command, depth + 1)
        if program in programs.SHELLS and any(word[0] == "-" and word.endswith("c") for word in arguments):
            return _read_all(split(unquoted(arguments[-1])), command, depth + 1)
    launch.setup = ""
    run, inline = run_of(launch)
    if piped and (inline or run.action == "json.tool"):
        return []  # it formats what came before
    command.setup += launch.setup
    command.script |= inline
    command.unseen |= bool(simple.output)
    command.asks_version |= "--version" in arguments
    if _is_a_look(run) or "--help" in arguments or "--version" in arguments:
        command.ends_looking, command.started = True, (*command.started, run.action)
        return []
    if kind := run.kind:
        command.checks[kind] = simple.text
    if program == "git":
        _read_git(run, arguments, command)
    return [run]


def _is_a_look(run: Run) -> bool:
    if run.action == "git config":  # with a name and a value, it sets one
        return len(_operands(run.words)) < 2
    return run.action in programs.LOOKING_ACTIONS


def _operands(words: tuple[str, ...]) -> list[str]:
    pairs = zip(("", *words), words, strict=False)
    return [word for previous, word in pairs if word[0] != "-" and previous not in ("-C", "-c", "--file")]


def _read_look(simple: Simple, launch: Launch, piped: bool, command: Command) -> list[Run]:
    program, arguments = launch.program, [unquoted(word) for word in launch.arguments]
    if piped and program in programs.FILTERING:
        keeps_failures = "-v" not in arguments and any("fail" in word.lower() for word in arguments)
        if not (program in programs.SEARCHING and keeps_failures):
            command.filtered = True
            command.greps |= program in programs.SEARCHING
    target = "".join(arguments[-1:]) if program == "tee" else simple.output
    if program == "tee":
        command.outputs += (target,)
    is_own_text = program in ("cat", "tee") and (not piped or command.started[-2:-1] in (("cat",), ("echo",)))
    if target and is_own_text and not target.startswith(("/tmp/", "/dev/", "$", "-")):
        command.written += (target,)
    if simple.output and not piped and simple.output != "/dev/null":
        return [Run("write")]
    if not piped and program not in programs.NAMING_FILES:
        command.log = next(filter(is_log, reversed(arguments)), command.log)
    if program == "sed" and arguments and arguments[0].startswith("-i"):
        command.ends_looking = False
        return [Run("write")]
    return []


def _read_remote(line: str, command: Command, depth: int) -> list[Run]:
    """What is written or committed on another machine is none of this project's."""
    remote = Command()
    runs = _read_all(split(line), remote, depth)
    runs = [run for run in runs if run.action not in programs.HOUSEKEEPING] or runs
    command.started += remote.started
    command.masked |= remote.masked
    command.greps |= remote.greps
    command.log, command.ends_looking = remote.log or command.log, remote.ends_looking
    if remote.log:
        return runs[-1:]
    return [Run(f"ssh {run.action}", run.words) for run in runs[-1:]] or [Run("ssh")]


def _read_git(run: Run, arguments: tuple[str, ...], command: Command) -> None:
    operands = _operands(run.words)
    if run.action == "git commit":
        pairs = pairwise(arguments)
        message = unquoted(next((word for option, word in pairs if _MESSAGE_OPTION.fullmatch(option)), ""))
        lines = message.split("\n")[message.startswith("$(") :]  # `"$(cat <<EOF`, and then the subject
        command.commit, command.amends = "".join(lines[:1]).strip(), "--amend" in arguments
    elif run.action in ("git stash", "git bisect"):
        command.goes_back = True
        if run.action == "git stash" and operands[:1] not in (["list"], ["show"]):
            command.stashes += -1 if operands[:1] in (["pop"], ["drop"], ["apply"], ["clear"]) else 1
        command.stays_back = operands[:1] not in (["pop"], ["apply"], ["drop"], ["list"], ["reset"])
    elif run.action in ("git checkout", "git switch"):
        command.new_branch = "".join(run.words[1:2]) if run.words[:1] in (("-b",), ("-B",), ("-c",), ("-C",)) else ""
        command.stays_back = len(operands) == 1 and _OLDER_STATE.fullmatch(operands[0]) is not None


def _printed(simples: list[Simple]) -> str:
    """One file and nothing else, though a pipe may cut a range from it."""
    if not simples or any(one.words[0] not in programs.PRINTING or one.inner or one.output for one in simples):
        return ""
    program, *arguments = simples[0].words
    files = [word for word in arguments if word[0] != "-" and not _COUNT.fullmatch(word)][program == "sed" :]
    is_plain = len(files) == 1 and not {"*", "$"} & set(files[0]) and all(one.before == "|" for one in simples[1:])
    return unquoted(files[0]) if is_plain else ""
