from tests.support.claude import Transcript
from tests.support.notes import ledger_of


def commits_in(transcript):
    return [(commit.id, commit.subject) for commit in ledger_of(transcript).work.commits]


def test_a_commit_counts_only_if_it_was_made():
    transcript = Transcript().prompt("Go.").shell('git commit -m "Rejected"', "error: hook failed", code=1)
    transcript.shell("git commit -am x && git push", "[main 1a2b3c4] Pushed badly\nerror: failed to push", code=1)

    assert commits_in(transcript.shell('git commit -qm "Quiet one"')) == [
        ("1a2b3c4", "Pushed badly"),
        ("", "Quiet one"),
    ]


def test_an_amended_commit_replaces_the_last():
    transcript = Transcript().prompt("Go.").shell("git commit -a", "[main 1a2b3c4] Frist")

    assert commits_in(transcript.shell("git commit --amend", "[main 5d6e7f8] First")) == [("5d6e7f8", "First")]


def test_a_file_written_from_the_shell_is_an_edit():
    transcript = Transcript().prompt("Go.").shell("cat > app/a.py <<'E'\nx\nE").shell("cat > /tmp/try.py <<'E'\nx\nE")

    assert list(ledger_of(transcript).work.files) == ["app/a.py"]
