from ctxwatchd.agents.common.patches import changes_in
from ctxwatchd.events import Change


def patch(*lines):
    return "\n".join(("*** Begin Patch", *lines, "*** End Patch"))


def test_each_file_of_a_patch_is_a_change():
    text = patch(
        *("*** Add File: new.py", "+a", "+*** Delete File: quoted.py"),
        *("*** Update File: old.py", "@@ def f():", " kept", "-before", "+after"),
        "*** Delete File: gone.py",
    )

    assert changes_in(text) == (
        Change("new.py", new="a\n*** Delete File: quoted.py"),
        Change("old.py", "kept\nbefore", "kept\nafter"),
        Change("gone.py", deletes=True),
    )


def test_a_move_edits_the_new_path_and_deletes_the_old():
    text = patch("*** Update File: a.py", "*** Move to: b.py", "-x", "+y")

    assert changes_in(text) == (Change("b.py", "x", "y"), Change("a.py", deletes=True))


def test_an_undone_insertion_is_the_exact_reverse():
    [added], [removed] = (changes_in(patch("*** Update File: a.py", "@@", line)) for line in ("+x", "-x"))

    assert added.old
    assert (added.old, added.new) == (removed.new, removed.old)
