from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxwatchd.install.setup.shell_block import (
    BEGIN,
    END,
    DamagedBlockError,
    block_for,
    has_own_line,
    with_block,
    without_block,
)

HOME = Path("/home/dev")
BLOCK = block_for("bash", ["/home/dev/.local/bin/ctxwatchd"], HOME)
MOVED = block_for("bash", ["/opt/ctxwatchd"], HOME)


@given(st.none() | st.text("a# \r\n\ufeff"))
def test_any_file_comes_back_exactly_even_after_the_block_was_renewed(text):
    added = with_block(text, BLOCK)

    assert with_block(added, BLOCK) == added
    assert without_block(added) == text
    assert without_block(with_block(added, MOVED)) == text


@pytest.mark.parametrize(("before", "left"), [(None, "b\n"), ("", "b\n"), ("a\n", "a\nb\n"), ("a", "a\nb\n")])
def test_lines_added_later_stay_on_lines_of_their_own(before, left):
    assert without_block(with_block(before, BLOCK) + "b\n") == left


@pytest.mark.parametrize("text", [f"{BEGIN}\nmine\n", f"mine\n{END}\n", f"{END}\n{BEGIN}\n", f"{BEGIN}\nmine\n{BLOCK}"])
def test_nothing_is_cut_where_a_marker_is_missing(text):
    with pytest.raises(DamagedBlockError):
        without_block(text)
    with pytest.raises(DamagedBlockError):
        with_block(text, BLOCK)


def test_only_a_live_line_outside_the_block_counts_as_the_users_own():
    assert has_own_line('eval "$(ctxwatchd init bash)"\n')
    assert not has_own_line('# eval "$(ctxwatchd init bash)"\n')
    assert not has_own_line(BLOCK)


def test_a_program_in_the_home_is_named_so_that_dotfiles_can_be_shared():
    assert "~/.local/bin/ctxwatchd init bash" in BLOCK
    assert "/home/dev" not in BLOCK
