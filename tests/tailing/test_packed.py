import random

import pytest

from ctxwatchd.tailing import lines, packed
from ctxwatchd.tailing.lines import MAX_LINE_BYTES, Cursor, Oversized, read_lines
from tests.support import zstd
from tests.support.codex import count, prompt, rollout
from tests.support.programs import ctxwatchd
from tests.support.recordings import Reading


def read_all(home, data, *, forgetful=False):
    path, cursor, found, more = home / "a.jsonl.zst", Cursor(), [], True
    path.write_bytes(data)
    while more:
        if forgetful:
            packed._paused.clear()
        new, cursor, more, _ = read_lines(path, cursor)
        found += new
    assert read_lines(path, cursor).lines == []
    return found, cursor


@pytest.mark.parametrize("forgetful", [False, True])
def test_lines_are_whole_across_rounds_frames_and_restarts(home, forgetful):
    chance = random.Random(1)
    written = [chance.randbytes(chance.choice((0, 10, 5_000, 300_000))).hex().encode() for _ in range(40)] + [b"end"]
    data = b"\n".join(written)
    found, cursor = read_all(home, zstd.compress(data[:777_777]) + zstd.compress(data[777_777:]), forgetful=forgetful)

    assert (found == written, cursor.line, cursor.partial) == (True, len(written), False)


def test_a_line_that_is_too_long_is_skipped(home):
    found, _ = read_all(home, zstd.compress(b"a\n" + b"x" * (MAX_LINE_BYTES + 1) + b"\nb\n"))

    assert ([type(line) for line in found], found[::2]) == ([bytes, Oversized, bytes], [b"a", b"b"])


@pytest.mark.parametrize("unit", [b"x" * 1024, b"\n" * 1024])
def test_a_small_file_cannot_unpack_without_end(home, unit):
    found, cursor = read_all(home, zstd.compress(unit * 1024) * 10_000)  # 10 GiB

    assert cursor.partial
    assert cursor.offset <= packed.MAX_UNPACKED_BYTES
    assert len(found) <= lines.MAX_PACKED_LINES


def test_what_comes_before_the_damage_is_read(home):
    found, cursor = read_all(home, zstd.compress(b"a\nb\n") + zstd.compress(b"c\n")[:-3])

    assert (found[:2], cursor.partial) == ([b"a", b"b"], True)


def test_a_file_that_is_not_compressed_is_refused_by_name(home):
    (home / "a.jsonl.zst").write_text("{}\n" * 9)

    assert "not a whole Zstandard file" in ctxwatchd("check", "a.jsonl.zst", status=1).stderr


def test_a_fork_reads_its_history_from_a_compressed_rollout():
    base = rollout(prompt("One"), count(30_000), name="T1")
    history = {"thread_id": "T1", "end_byte_offset": base.stat().st_size}
    base = zstd.packed(rollout(prompt("Later"), name="T1"))

    assert (Reading(base).prompts, Reading(base).view.state) == (["One", "Later"], "ended")
    assert Reading(rollout(prompt("Two"), name="T2", history_base=history)).prompts == ["One", "Two"]
