"""What programs are for, as data. To teach ctxwatchd a tool, add it here."""

from typing import Literal, NamedTuple, TypeAlias

# "other" is a check that is none of the named kinds, such as `make verify`.
Kind: TypeAlias = Literal["lint", "format", "typecheck", "tests", "build", "other"]


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _actions(**verbs: str) -> frozenset[str]:
    return frozenset(f"{program} {verb.replace('+', ' ')}" for program in verbs for verb in verbs[program].split())


def _kinds(lint: str, formatting: str, typecheck: str, tests: str, build: str = "", other: str = "") -> dict[str, Kind]:
    named: dict[Kind, str] = {
        "lint": lint,
        "format": formatting,
        "typecheck": typecheck,
        "tests": tests,
        "build": build,
        "other": other,
    }
    return {name: kind for kind, names in named.items() for name in names.split()}


class Launcher(NamedTuple):
    """A program that runs another, which is the one that counts."""

    valued: str = ""  # its options that take the next word
    operands: int = 0  # words of its own before the program
    after: str = ""  # the program follows one of these words; without one, nothing is launched


_UV = (
    "--extra --group --only-group --no-group --index --with --with-requirements "
    "--python -p --project --directory --package --env-file --from"
)
_CONTAINER = Launcher("-e --env --env-file -u --user -w --workdir -v --volume -p --name --entrypoint", operands=1)
_NIX = Launcher(after="-c --command")
LAUNCHERS = {
    **dict.fromkeys(_set("do then else elif if ! { time nohup exec stdbuf caffeinate xvfb-run bunx"), Launcher()),
    **dict.fromkeys(_actions(poetry="run", pipenv="run", pdm="run", bundle="exec", yarn="exec dlx"), Launcher()),
    **dict.fromkeys(_actions(pnpm="exec dlx", bun="x", coverage="run"), Launcher()),
    **dict.fromkeys(("sudo", "doas"), Launcher("-u --user -g --group -D --chdir")),
    **dict.fromkeys(("timeout", "gtimeout"), Launcher("-s --signal -k --kill-after", operands=1)),
    **dict.fromkeys(("npx", "npm exec"), Launcher("-p --package -w --workspace")),
    **dict.fromkeys(("uv run", "uvx"), Launcher(_UV)),
    **dict.fromkeys(("conda run", "pixi run"), Launcher("-n --name -p --prefix -e --environment")),
    **dict.fromkeys(
        ("docker exec", "docker compose exec", "docker compose run", "docker-compose exec", "podman exec"), _CONTAINER
    ),
    **dict.fromkeys(("nix develop", "nix shell"), _NIX),
    **dict.fromkeys(("mise exec", "mise x", "kubectl exec"), Launcher(after="--")),
    "command": Launcher(),
    "direnv exec": Launcher(operands=1),
    "env": Launcher("-u --unset -C --chdir"),
    "nice": Launcher("-n"),
    "xargs": Launcher("-I -n -P -L -d -a"),
}
TIME_LIMITS = _set("timeout gtimeout")

SHELLS = _set("bash sh zsh")
INTERPRETERS = SHELLS | _set("python node ruby perl php deno tsx ts-node pwsh powershell elixir java rscript")
SCRIPT_RUNNERS = _set("npm pnpm yarn bun mise hatch")  # `npm run test` is `npm test`
TASK_RUNNERS = SCRIPT_RUNNERS | _set("make just task rake composer turbo nx")  # the user names their verbs
WITH_VERBS = TASK_RUNNERS | _set(
    """git gh glab go cargo mix rails docker docker-compose podman kubectl helm terraform pip uv poetry brew apt apt-get
    dotnet mvn mvnw gradle gradlew swift flutter dart zig bazel aws gcloud az systemctl service ruff playwright next"""
)
VERB_GROUPS = _actions(
    gh="pr run issue workflow", glab="mr", docker="compose", podman="compose"
)  # a second verb follows
FRONT_ENDS = frozenset(("python manage.py", "php artisan"))  # their first argument is the verb
# By program, the options that can stand before its verb or script, and take the next word.
VALUED = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun", "turbo"), "--filter -F --prefix --cwd --dir -C --workspace"),
    **dict.fromkeys(("uv", "poetry", "hatch", "mise"), "--directory --project -C -P -e"),
    **dict.fromkeys(("docker", "docker-compose", "podman"), "-f --file -p --context -H --profile --env-file"),
    **dict.fromkeys(("kubectl", "helm"), "-n --namespace --context"),
    **dict.fromkeys(("make", "just", "go", "cargo"), "-C -f --manifest-path"),
    **dict.fromkeys(("mvn", "mvnw", "gradle", "gradlew"), "-f -p -pl -s -P"),
    **dict.fromkeys(("pwsh", "powershell"), "-ExecutionPolicy"),
    "git": "-C -c --git-dir --work-tree",
    "gh": "-R --repo",
    "aws": "--profile --region",
    "python": "-W -X",
    "node": "-r --require --import",
    "java": "-cp",
}
SEVERAL_GOALS = _set("make mvn mvnw gradle gradlew")  # as in `mvn clean test`

NEUTRAL = _set("cd pushd popd export local set unset source . for done fi esac case exit break continue } :")
WAITING = _set("sleep wait watch until while start-sleep")
SEARCHING = _set("grep egrep rg awk wc findstr select-string")
FILTERING = SEARCHING | _set("head sed jq")
PRINTING = _set("cat sed head tail nl")  # a file, or a range of it
TESTING_EXISTENCE = _set("which command type test [ [[")
NAMING_FILES = _set("ls stat find file wc")  # without showing what is in them
LOOKING = (
    FILTERING
    | PRINTING
    | TESTING_EXISTENCE
    | NAMING_FILES
    | _set(
        """ag basename bat cmp column cut date df diff dir dirname du echo fd fgrep get-childitem get-content hexdump id
        less lsof md5 md5sum more netstat od pgrep printenv printf ps pwd readlink realpath select-object sha256sum
        shasum sort ss strings tee test-path tr tree true uname uniq whereis whoami xxd yq"""
    )
)
LOOKING_ACTIONS = _actions(
    git="status log diff show grep blame branch remote reflog describe ls-files ls-tree rev-parse rev-list cat-file "
    "merge-base check-ignore config",
    gh="pr+view pr+diff pr+list issue+view issue+list",
    go="doc",
    pip="show list",
    docker="ps images",
    npm="ls view outdated",
    pnpm="outdated",
    yarn="outdated",
    brew="list info",
)
WATCHING_PROCESSES = _set("ps pgrep lsof netstat nvidia-smi") | {"docker ps"}
KILLING = _set("kill pkill killall")
# Beside another program in one line, these are not what the line is run for. "write" is a redirection or `sed -i`.
HOUSEKEEPING = KILLING | _set("mkdir rm cp mv touch chmod chown ln write") | _actions(git="add stash")
# One language's tool is no way round another's.
LANGUAGES = {
    program: language
    for language, names in {
        "python": "python python3 pip pip3 uv poetry pytest tox ruff mypy",
        "javascript": "node npm npx pnpm yarn bun jest vitest tsc eslint",
        "rust": "cargo",
        "go": "go",
    }.items()
    for program in names.split()
}
RESTORING = _actions(git="restore checkout reset")
# Their arguments say what they do, so one success says little about another use.
ADDRESSED = _set("curl wget http psql sqlite3 ping") | {"gh api"}
# These can exit cleanly although the server, remote command or container failed.
RELAYING = _set("curl wget http ssh docker kubectl")

# The rest are words of an action: a program, a verb, or part of a script's name.
ASKING = _set("ssh list ls show get read status info describe view logs inspect journalctl dig nslookup ping")
STATUS = _set(
    "status health healthz healthcheck ready readyz pg_isready logs journalctl ps nc ping squeue describe inspect"
)
STATUS_ACTIONS = _actions(gh="pr+checks run+view run+list run+watch", kubectl="get wait rollout")
ENDLESS = KILLING | _set("dev serve server runserver start watch up logs monitor uvicorn")
INSTALLING = _set("install add i get")
SPECIAL_SUITES = ("integration", "e2e", "playwright", "cypress", "-tags", ":unit")  # may not be among "all" tests

COMPILERS = _set("make ninja gcc g++ clang rustc javac")
NEVER_CHECKS = _set("git gh glab docker podman")  # but see CHECK_ACTIONS
CHECKERS = _kinds(
    lint="ruff eslint flake8 pylint golangci-lint rubocop shellcheck biome oxlint",
    formatting="black prettier gofmt rustfmt isort clang-format",
    typecheck="mypy pyright tsc vue-tsc ty basedpyright phpstan",
    tests="pytest unittest jest vitest mocha rspec phpunit tox nox ctest bats gotestsum cypress",
)
GOALS = _kinds(
    lint="lint clippy vet credo analyze",
    formatting="fmt format",
    typecheck="typecheck type-check check-types dialyzer",
    tests="test tests nextest e2e spec",
    build="build compile",
    other="check verify",
)
CHECK_ACTIONS: dict[str, Kind] = {
    "cargo check": "typecheck",
    "ruff check": "lint",
    "docker build": "other",
    "docker compose build": "other",
}
