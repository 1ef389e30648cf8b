import stat

import pytest

from ctxwatchd.quick.windows import record_window
from ctxwatchd.storage.paths import state_folder


def payload(size=1_000_000, **fields):
    return {"session_id": "s1", "context_window": {"context_window_size": size}, **fields}


def test_the_window_is_stored_privately_and_only_when_it_changes():
    path = state_folder() / "windows/s1"
    record_window(payload(model={"id": "opus[1m]"}))
    first = path.stat()

    record_window(payload(model="opus[1m]"))
    record_window(payload())  # a hook, which is told no model

    assert (path.read_text(), path.stat().st_ino) == ("1000000 opus[1m]", first.st_ino)
    assert [stat.S_IMODE(one.stat().st_mode) for one in (path, *path.parents[:2])] == [0o600, 0o700, 0o700]

    record_window(payload(100_000, model={"id": "a\nb"}))

    assert path.read_text() == "100000 "
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    "wrong",
    [
        None,
        [],
        {"session_id": "s1", "context_window": 5},
        *(payload(size) for size in (None, True, 0, -1, "200000", 2e5, 10**30)),
        *(payload(session_id=name) for name in (None, 7, "", "../x", "a\0")),
    ],
)
def test_a_payload_without_a_usable_window_or_id_writes_nothing(wrong, home):
    record_window(wrong)

    assert not list(home.iterdir())


def test_a_state_folder_that_cannot_be_made_is_no_error(home):
    (home / ".local").touch()
    (home / "Library").touch()

    record_window(payload())

    assert len(list(home.rglob("*"))) == 2


def test_a_subagent_s_hook_call_leaves_its_parent_s_window():
    record_window(payload(model="claude-opus-4-7"))
    record_window(payload(200_000, model="claude-haiku-4-5", agent_id="a1"))

    assert (state_folder() / "windows/s1").read_text() == "1000000 claude-opus-4-7"
