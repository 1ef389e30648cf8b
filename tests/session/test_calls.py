import pytest

from ctxwatchd.session.calls import Call


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("cat src/a.py", "src/a.py"),
        ("sed -n '1,220p' src/a.py", "src/a.py"),
        ("head -n 50 'my notes.md'", "my notes.md"),
        ("nl -ba src/a.py | sed -n '10,40p'", "src/a.py"),
        ("tail -20 log.txt 2>/dev/null", "log.txt"),
        ("cat a.py b.py", ""),
        ("cat > a.py", ""),
        ("cat a.py | python", ""),
        ("cat *.py", ""),
        ("sed -i s/a/b/ a.py", ""),
        ("cat a.py && make", ""),
    ],
)
def test_only_a_command_that_prints_one_file_is_a_read(command, path):
    assert Call("1", "sh", "shell", command, "", 1, 1).file_read == path
