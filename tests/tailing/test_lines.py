import os

import pytest

from ctxwatchd.tailing import lines
from ctxwatchd.tailing.lines import Cursor, Oversized, read_lines, stamp_of


def drain(path, cursor=None, **options):
    cursor, found = cursor or Cursor(), []
    while True:
        batch = read_lines(path, cursor, **options)
        found, cursor = found + batch.lines, batch.cursor
        if not batch.more:
            return found, cursor


@pytest.fixture
def file(home):
    return home / "a.jsonl"


def test_a_half_written_line_waits_for_its_newline(file):
    file.write_bytes(b"one\ntw")
    first, cursor = drain(file)
    with file.open("ab") as more:
        more.write(b"o\nthree")

    assert (first, cursor.offset) == ([b"one"], 4)
    assert drain(file, cursor)[0] == [b"two"]
    assert drain(file, cursor, final=True)[0] == [b"two", b"three"]


def test_a_growing_fragment_is_not_scanned_again(file, monkeypatch):
    read, pread = [], os.pread
    monkeypatch.setattr(os, "pread", lambda *arguments: read.append(data := pread(*arguments)) or data)
    cursor = Cursor()
    for _ in range(50):
        with file.open("ab") as more:
            more.write(b"x" * 100_000)
        cursor = drain(file, cursor)[1]

    assert sum(map(len, read)) < 1.02 * file.stat().st_size


def test_a_fragment_that_is_withdrawn_does_not_hide_the_lines_in_its_place(file):
    file.write_bytes(b"one\nabcdefgh")
    cursor = drain(file)[1]
    with file.open("r+b") as same:
        same.write(b"one\ntwo\nsix\n")

    assert drain(file, cursor)[0] == [b"two", b"six"]


@pytest.mark.parametrize("content", [b"one\n", b"uno\ntwo\n", b"one\nTWO\nthree\n"])
def test_a_shorter_or_rewritten_file_voids_what_was_read(file, content):
    file.write_bytes(b"one\ntwo\n")
    cursor = drain(file)[1]
    file.write_bytes(content)

    assert read_lines(file, cursor).rewritten


def test_of_an_over_long_line_only_the_head_is_given(file):
    file.write_bytes(b"a" * (2 << 20) + b"\n" + b"b" * (lines.MAX_LINE_BYTES + 1) + b"\nlast\n")
    ordinary, huge, last = drain(file)[0]

    assert (len(ordinary), type(huge), len(huge), last) == (2 << 20, Oversized, 4096, b"last")


def test_of_a_huge_file_the_head_and_the_end_are_read(file, monkeypatch):
    for name, value in (("ROUND_BYTES", 50), ("HUGE_FILE_BYTES", 1_000), ("HUGE_FILE_TAIL_BYTES", 100)):
        monkeypatch.setattr(lines, name, value)
    file.write_bytes(b"".join(b"%04d\n" % number for number in range(1_000)))
    found, cursor = drain(file)

    assert (found[0], found[-1], len(found), cursor.partial) == (b"0000", b"0999", 30, True)


def test_links_and_fifos_are_not_transcripts(file, home):
    os.mkfifo(home / "fifo")
    file.write_text("x\n")
    (home / "link").symlink_to(file)

    for odd in (home / "fifo", home / "link"):
        assert stamp_of(odd) is None
        with pytest.raises(OSError, match=odd.name):
            read_lines(odd, Cursor())
