import pytest

from ctxwatchd.shell.output import shows_success


@pytest.mark.parametrize(
    "closing",
    [
        *("3 passing", "9 tests, 0 failures", "Found 0 errors", "ok  shop/cart", "OK", "PASS", "BUILD SUCCESSFUL"),
        *("Built in 2s", "Compiled successfully", "All checks passed!", "0 issues.", "Success: no issues found"),
    ],
)
def test_each_closing_word_of_success_counts_but_only_at_the_end(closing):
    assert shows_success(f"Working\n{closing}\n")
    assert not shows_success(f"{closing}\n" + "Working\n" * 100)
