import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxwatchd.shell.commands import read_command
from ctxwatchd.shell.programs import LAUNCHERS
from ctxwatchd.shell.syntax import without_long_documents


@pytest.mark.parametrize(
    ("command", "action"),
    [
        ("cd app && CI=1 timeout 60 uv run python3 -m pytest -x 2>&1 | tail -5", "pytest"),
        ("npm run test -- --watch=false", "npm test"),
        ("pnpm --filter web exec jest", "jest"),
        ("git -C /p commit -m \"$(cat <<'EOF'\nrm -rf; make\nEOF\n)\"", "git commit"),
        ("git add -A && git commit -m 'a | b'", "git commit"),
        ("go test ./... \\\n  -run X; rm -f out", "go test"),
        ("bash -lc 'cargo build --release'", "cargo build"),
        ("ssh -p 22 box 'sudo systemctl restart nginx'", "ssh systemctl restart"),
        ("docker compose up -d", "docker compose up"),
        ("python scripts/seed.py --all", "python seed.py"),
        ("cat > a.txt <<EOF\nmake\nEOF", "write"),
        ("cat a.txt | grep x | wc -l", ""),
        ("git status && git diff", ""),
    ],
)
def test_a_command_is_known_by_what_it_is_run_for(command, action):
    assert read_command(command).action == action


def test_pipes_and_verbosity_do_not_make_another_command():
    assert (
        read_command("pytest -vv --tb short tests/a.py > out 2>&1").runs
        == read_command("pytest tests/a.py | tail").runs
    )


@pytest.mark.parametrize(
    ("command", "masked"),
    [
        ("make | tail", True),
        ("make; ls", True),
        ("make || true", True),
        ("cd a; make && ls", False),
        ("make 2>&1", False),
    ],
)
def test_a_hidden_exit_status_is_noticed(command, masked):
    assert read_command(command).masked is masked


@pytest.mark.parametrize(
    "launcher",
    [
        *("uv run --extra dev", "uv --project api run --with httpx", "uvx --from pytest", "poetry -C api run"),
        *("sudo -u postgres", "env -u CI A=1", "timeout -s KILL 60", "nice -n 5", "conda run -n shop", "direnv exec ."),
        *("nix develop .#ci -c", "nix shell nixpkgs#python3 --command", "mise exec python@3.12 --", "xargs -n 1"),
        *("docker compose -f ci.yml exec -T -e A=1 web", "kubectl -n ci exec web --", "python3.12 -X dev -m"),
        *("coverage run -m", "if ! time", "for n in $(seq 1 3); do", "A=$(git rev-parse HEAD) B=`id -u`"),
    ],
)
def test_a_launcher_and_its_options_hide_no_program(launcher):
    command = read_command(f"{launcher} pytest tests/a.py")

    assert (command.action, command.runs[-1].words, command.endless) == ("pytest", ("tests/a.py",), False)


@pytest.mark.parametrize("name", sorted(LAUNCHERS))
def test_each_launcher_is_seen_through(name):
    launcher = LAUNCHERS[name]
    own = [f"{option} value" for option in launcher.valued.split()] + ["operand"] * launcher.operands

    assert read_command(" ".join([name, *own, *launcher.after.split()[:1], "pytest"])).action == "pytest"


@pytest.mark.parametrize(
    ("line", "action"),
    [
        ("git -C api status", ""),
        ("git -C api -c color.ui=never push", "git push"),
        ("git -C api config user.name", ""),
        ("git -C api config user.name Jo", "git config"),
        ("nix develop", "nix"),
        ("echo $(date; uname -a | wc -l)", ""),
        ("count=$(ls *.md | wc -l) && echo $count", ""),
        ('out=$(make test 2>&1); echo "$out"', "make test"),
        ('curl -H "X: $(cat "my token")" localhost', "curl"),
        ("diff <(sort a) <(sort b)", ""),
        ("(cd api && go vet ./...) > out.txt", "go vet"),
        ("echo $((1 + 2)); files=(a b); make", "make"),
        ("case $1 in a) make ;; esac", "make"),
        ("build() { echo; }; ls # and then make", ""),
        ("cat > a <<A\nmake\nA\ncat > b <<-'B'\n\tmake\n\tB\ntsc", "tsc"),
    ],
)
def test_the_shells_grammar_is_followed(line, action):
    assert read_command(line).action == action


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        *(
            (line, "tests")
            for line in ("./run_tests.sh", "python test_cart.py", "python manage.py test", "npm run test:unit")
        ),
        *(
            (line, None)
            for line in ("python latest_prices.py", "python make_test_data.py", "docker inspect x", "git checkout a")
        ),
        ("npx create-next-app@latest", None),
        ("make", "other"),
        ("make deploy", None),
        ("bun run tsc:check", "typecheck"),
    ],
)
def test_a_check_is_known_by_whole_words(line, kind):
    assert list(read_command(line).checks) == [kind] * bool(kind)


def test_git_is_read_past_its_own_options():
    assert read_command("git -C api stash && pytest").stays_back
    assert not read_command("git stash && pytest; git -C api stash pop").stays_back
    assert read_command("git -C api commit -qm 'Add a | b' --amend").commit == "Add a | b"
    assert read_command("echo git commit -m x").commit is None


def test_the_commands_after_a_long_here_document_are_kept():
    line = "cat > a.py <<'E'\n" + "x = 1\n" * 500 + "E\npytest"

    assert read_command(without_long_documents(line)[:600]).action == "pytest"


@given(
    st.lists(st.sampled_from([*"()`'\"\\$<>|&;#=\n -a", "$(", "<<", "$((", "git commit -m", "ssh ", "sudo ", "cat "]))
)
def test_no_line_makes_the_reader_raise(pieces):
    assert isinstance(read_command(without_long_documents("".join(pieces))).action, str)


@pytest.mark.parametrize(
    ("line", "action", "is_test"),
    [
        ("echo 5 | python calc.py", "python calc.py", False),
        ("curl localhost | python3 -c 'import json'", "curl", False),
        ("python -u train.py", "python train.py", False),
        ("command -v pytest", "", False),
        ("command pytest", "pytest", True),
        ("uv run --only-group dev pytest", "pytest", True),
        ("docker compose run --rm web pytest", "pytest", True),
        ("mvn clean test", "mvn clean", True),
        ("make -j 4 test", "make test", True),
        ("cargo +nightly test", "cargo test", True),
        ("node --test", "node", True),
    ],
)
def test_each_program_has_options_of_its_own(line, action, is_test):
    assert (read_command(line).action, read_command(line).tests) == (action, is_test)
