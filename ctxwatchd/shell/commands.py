"""What a shell command is for: looking, waiting, checking or changing. A rough reading, not a shell parser."""

import re
from functools import lru_cache

from msgspec import Struct

_CACHED_COMMANDS = 128  # a command is read at its call and at its result, and agents repeat theirs
_MAX_NESTING = 2  # `ssh host "bash -c '...'"`


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_LOOKS = _set(
    """[ [[ ag awk basename bat cat cmp column command cut date df diff dir dirname du echo egrep fd fgrep file find
    findstr get-childitem get-content grep head hexdump id jq less ls lsof md5 md5sum more netstat nl od pgrep printenv
    printf ps pwd readlink realpath rg sed select-object select-string sha256sum shasum sort ss stat strings tail tee
    test test-path tr tree true type uname uniq wc whereis which whoami xxd yq"""
)
_NEUTRAL = _set("cd pushd popd export set unset source . for done fi esac case exit } ) # :")
_WAITS = _set("sleep wait watch until while start-sleep")
_WRAPPERS = _set("sudo time timeout gtimeout env nice nohup exec xargs npx bunx uvx stdbuf do then else elif if ! { (")
_RUNNERS = _set("uv poetry pipenv pdm hatch bundle pnpm npm yarn bun mise")  # `uv run X` is X
_HOUSEKEEPING = _set("mkdir rm cp mv touch chmod chown ln kill pkill killall write") | {"git add", "git stash"}
_INTERPRETERS = _set("python node ruby perl php deno tsx ts-node bash sh zsh pwsh powershell elixir java rscript")
_WITH_SUBCOMMANDS = _set(
    """git gh glab go cargo mix npm pnpm yarn bun make just mise task rake rails docker docker-compose podman kubectl
    helm terraform pip uv poetry brew apt apt-get dotnet mvn mvnw gradle gradlew swift flutter dart zig bazel aws
    gcloud az defaults systemctl service composer turbo nx ruff playwright next"""
)
_GROUPS = _set("compose pr run issue workflow")  # `gh pr checks`: the next word still names the action
_TAKES_VALUE = _set("-C -c -F -f -n -o -p -i -l -u -k -s --filter --prefix --cwd --dir --project --with --signal")
_LOOKING_ACTIONS = frozenset(
    [f"git {word}" for word in _set("status log diff show grep blame branch remote reflog describe")]
    + [f"git {word}" for word in _set("ls-files ls-tree rev-parse rev-list cat-file merge-base check-ignore")]
    + ["gh pr view", "gh pr diff", "gh pr list", "gh issue view", "gh issue list", "go doc", "pip show", "pip list"]
    + ["git config", "defaults read", "docker ps", "docker images", "npm ls", "npm view", "brew list", "brew info"]
    + ["npm outdated", "pnpm outdated", "yarn outdated"]
)
_ASKING = _set("ssh list ls show get status info describe view logs inspect logread journalctl dig nslookup ping")
_SEARCHES = _set("grep egrep rg awk wc findstr select-string")
_FILTERS = _SEARCHES | {"head", "sed", "jq"}

_TOKEN = re.compile(r"""(?>(?:[^\s"';|&\\]++|\\.|"(?>(?:[^"\\]++|\\.)*)"?|'[^']*+'?)+)|&&|\|\||[;|&\n]""", re.DOTALL)
_HEREDOC = re.compile(r"""<<-? ?['"]?(\w{1,40})['"]?""")
_SEPARATORS = frozenset(("&&", "||", ";", "|", "&", "\n"))
_VERBOSITY = re.compile(
    r"-(?:[vqsx]{1,4}|r[aAfEx]{1,2})$|--(?:no-?)?(?:verbos|quiet|silent|debug|info|stacktrace|trace|tb|colou?r|reporter"
    r"|format|output-format|message-format|pretty|capture|show-?|log-?level|progress|full-trace|header|json)"
)
_VERBOSITY_VARIABLE = re.compile(
    r"(?:\w{0,30}?(?:BACKTRACE|DEBUG|VERBOS|TRACE|COLOR|UNBUFFERED|FAULTHANDLER)\w*+"
    r"|(?:\w{1,30}_)?LOG(?:_\w++|LEVEL)?|V|COLUMNS|TERM|(?:GIT_)?PAGER)="
)
_CHECK = re.compile(
    r"test|spec|lint|check|build|compile|verify|\b(?:jest|mocha|tox|nox|tsc|vet|clippy|mypy|pyright|flake8|credo"
    r"|dialyzer|rubocop|phpunit|phpstan|cypress|e2e|make$|ninja|gcc|clang|rustc|javac)"
)
_TEST = re.compile(r"test|spec\b|\b(?:jest|mocha|tox|phpunit|cypress|e2e)")
_STATUS = re.compile(
    r"\b(?:status|health[a-z]{0,5}|read(?:y|yz|iness)|pg_isready|logs?|logread|journalctl|ps|pr checks"
    r"|^nc|^ping|squeue|sacct|qstat|describe|inspect"
    r"|run (?:view|list|watch)|kubectl (?:get|describe|wait|rollout))\b"
)
_ENDLESS = re.compile(r"\b(?:dev|serve|server|runserver|start|watch|up|tcpdump|logs|monitor|uvicorn|tail|kill|pkill)\b")
_LOG_ENDINGS = (".output", ".log", ".out", ".err")
_CAPTURED = re.compile(
    r"^/(?:private/)?tmp/|(?:\b|_)(?:out(?:put)?|log|results?|err(?:ors?)?)(?:[-_\d]\w{0,30})?\.txt$"
)


class Run(Struct, frozen=True, gc=False, array_like=True):
    """One program that a command runs."""

    action: str  # such as "go test" or "python manage.py"
    words: tuple[str, ...] = ()  # its arguments, without redirections and switches of verbosity


class Command(Struct, gc=False):
    """Shared through a cache, so never changed once it has been read."""

    runs: tuple[Run, ...] = ()  # what it is run for; none if it only looks
    changes: bool = False  # may alter what a later try meets
    masked: bool = False  # a pipe or a later command hides the exit status
    filtered: bool = False  # a filter may have dropped the errors as well
    greps: bool = False  # and what is left is only what was searched for
    unseen: bool = False  # its output goes to a file, or it runs on by itself
    ends_looking: bool = False  # so an exit status of 1 may only mean "no match"
    waits: bool = False
    probes: bool = False  # asks whether something exists before it uses it
    limited: bool = False  # runs under timeout(1)
    setup: str = ""  # the variables that it sets and the steps before its last
    script: bool = False  # carries its own program, so other words are another approach
    log: str = ""  # the log file that it reads
    opaque: bool = False  # only its digest is known

    @property
    def action(self) -> str:
        return self.runs[-1].action if self.runs else ""

    @property
    def asks_status(self) -> bool:
        return not self.tests and any(_STATUS.search(" ".join((run.action, *run.words[:3]))) for run in self.runs)

    @property
    def checks(self) -> bool:
        """A test, a build or a linter."""
        return _is_check(self.action)

    @property
    def tests(self) -> bool:
        return is_test(self.action)

    @property
    def endless(self) -> bool:
        """A server or a watcher, which is meant to be cut off."""
        if not self.runs or "--watch" in self.runs[-1].words:
            return True
        return not self.tests and "-d" not in self.runs[-1].words and _ENDLESS.search(self.action) is not None


@lru_cache(_CACHED_COMMANDS)
def read_command(text: str, depth: int = 0) -> Command:
    command = Command(masked=text.endswith("…"), script="<<" in text)
    runs: list[Run] = []
    words: list[str] = []
    before = ""
    plain = (_without_heredoc(text) if command.script else text).replace("\\\n", " ")
    for token in (*_TOKEN.findall(plain.replace("2>&1", "").replace(">&2", "").replace("&>", ">")), ""):
        if token and token not in _SEPARATORS:
            words.append(token)
            continue
        if words:
            command.masked |= bool(runs) and before != "&&"
            if run := _read_segment(words, before == "|", command, depth):
                runs.append(run)
            words, before = [], token
            if token == "&":
                command.masked = command.unseen = True
    main = [run for run in runs if run.action not in _HOUSEKEEPING]
    command.runs = tuple(main or runs)
    command.changes = not all(_is_check(run.action) or _only_asks(run) for run in runs)
    if len(runs) > 1:
        command.setup += " ".join(
            word for run in runs if not _is_check(run.action) for word in (run.action, *run.words)
        )
    return command


@lru_cache(_CACHED_COMMANDS)
def is_test(action: str) -> bool:
    return _TEST.search(action) is not None


def is_log(path: str) -> bool:
    """Whether the name is one that agents give to a command's output."""
    return path.endswith(_LOG_ENDINGS) or (path.endswith(".txt") and _CAPTURED.search(path) is not None)


def _only_asks(run: Run) -> bool:
    verb = run.action.rpartition(" ")[2]
    return verb in _ASKING or (bool(run.words) and run.words[0] in _ASKING)


@lru_cache(_CACHED_COMMANDS)
def _is_check(action: str) -> bool:
    return _CHECK.search(action) is not None and action != "git checkout"


def _without_heredoc(text: str) -> str:
    if not (opening := _HEREDOC.search(text)):
        return text
    first_line, _, body = text[opening.end() :].partition("\n")
    return text[: opening.start()] + first_line + body.partition(f"\n{opening[1]}")[2]


def _read_segment(words: list[str], piped: bool, command: Command, depth: int) -> Run | None:
    """Notes in `command` what one simple command shows, and returns it if it does more than look."""
    program, rest = _unwrapped(words, command)
    if program in _WAITS:
        command.waits = True
        return None
    if not program or program in _NEUTRAL or program[0] == "#":
        return None
    command.ends_looking = program in _LOOKS
    if command.ends_looking:
        command.probes |= program in ("which", "command", "type", "test", "[", "[[")
        if piped and program in _FILTERS and not (program in _SEARCHES and _keeps_failures(rest)):
            command.filtered = True
            command.greps |= program in _SEARCHES
        return _looking(program, rest, piped, command)
    if piped and program in _INTERPRETERS:  # formats what came before
        return None
    if depth < _MAX_NESTING and rest and rest[-1][0] in "\"'" and (program == "ssh" or program.endswith("sh")):
        inner = read_command(rest[-1].strip("\"'"), depth + 1)
        command.masked |= inner.masked
        command.greps |= inner.greps
        command.waits |= inner.waits
        command.log = inner.log or command.log
        command.ends_looking = inner.ends_looking
        if program != "ssh" or inner.log:
            return inner.runs[-1] if inner.runs else None
        return Run(f"ssh {inner.action}".strip(), inner.runs[-1].words if inner.runs else ())
    run = _run(program, rest, command)
    sets = run.action == "git config" and sum(word[0] != "-" for word in run.words) > 1 and "-C" not in rest
    if (run.action in _LOOKING_ACTIONS and not sets) or "--help" in rest or "--version" in rest:
        command.ends_looking = True
        return None
    return run


def _keeps_failures(arguments: list[str]) -> bool:
    return "-v" not in arguments and any("fail" in word.lower() for word in arguments)


def _looking(program: str, rest: list[str], piped: bool, command: Command) -> Run | None:
    for position, word in enumerate(rest):
        if word[0] == ">" and not piped and "/dev/null" not in "".join(rest[position : position + 2]):
            return Run("write")
        if not piped and is_log(word.strip("\"'")) and program not in ("ls", "wc", "find"):
            command.log = word.strip("\"'")
    if program == "sed" and rest and rest[0].startswith("-i"):
        command.ends_looking = False
        return Run("write")
    return None


def _unwrapped(words: list[str], command: Command) -> tuple[str, list[str]]:
    """The program and its arguments, past assignments and launchers."""
    position, count = 0, len(words)
    while position < count:
        word = words[position].lstrip("(")
        position += 1
        if not word or word in _WRAPPERS or "=" in word or word[0] == "-" or word[0].isdigit():
            command.limited |= word.endswith("timeout")
            command.setup += word if "=" in word and not _VERBOSITY_VARIABLE.match(word) else ""
            continue
        program = word.rpartition("/")[2].strip("\"')").lower().removesuffix(".exe")
        if program.startswith(("python", "pip3")):
            program = program.rstrip("0123456789.")
        following = words[position] if position < count else ""
        launches = following == "exec" or (following == "run" and program in ("uv", "poetry", "pipenv", "pdm"))
        if program in _RUNNERS and following.startswith("--filter") and "exec" in words[position : position + 3]:
            position = words.index("exec", position) + 1
            continue
        if (program == "python" and following == "-m") or (launches and program in _RUNNERS):
            position += 1
            continue
        return program, words[position:]
    return "", []


def _run(program: str, rest: list[str], command: Command) -> Run:
    words: list[str] = []
    named = [program]
    wanted = program in _WITH_SUBCOMMANDS or program in _INTERPRETERS
    previous = ""
    for word in rest:
        if word[0] in "<>" or word.startswith("2>"):
            command.unseen |= word[0] == ">"
            break
        if program in _INTERPRETERS and wanted and word in ("-c", "-e", "--eval", "-"):
            command.script, wanted = True, False
        elif word[0] == "-":
            if not _VERBOSITY.match(word):
                words.append(word)
        elif program == "make" and "=" in word:
            command.setup += "" if _VERBOSITY_VARIABLE.match(word) else word
        elif wanted and previous not in _TAKES_VALUE:
            if word != "run" or program not in _RUNNERS:
                named.append(word.rpartition("/")[2][:40])
                wanted = word in _GROUPS and len(named) < 3 and program in ("gh", "docker", "podman")
        elif not (previous.startswith("--") and "=" not in previous and _VERBOSITY.match(previous) and word.isalpha()):
            words.append(word)
        previous = word
    return Run(" ".join(named), tuple(words))
