import pytest

from ctxwatchd.shell.commands import read_command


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
