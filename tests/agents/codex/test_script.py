import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxwatchd.agents.codex.script import calls_in


@pytest.mark.parametrize(
    ("script", "calls"),
    [
        ('tools.a({"cmd": "x\\n\\"y\\"", n: 3})', [("a", {"cmd": 'x\n"y"', "n": 3})]),
        ("const cmd = 'ls';\ntools.a({cmd})", [("a", {"cmd": "ls"})]),
        ("tools.a(String.raw`a\\n`)", [("a", "a\\n")]),
        ('tools.a("\\ud83d\\ude00 \\ud83d")', [("a", "\U0001f600 \ufffd")]),
        ('tools.a({cmd: "cat " + file})', [("a", {"cmd": None})]),
        ("tools.a({cmd: `cat ${file}`})", [("a", {"cmd": None})]),
        ('text("tools.a(1)") // tools.b(2)', []),
        ('const r = await tools.a("x"); tools.b(r)', [("a", "x"), ("b", None)]),
    ],
)
def test_literal_arguments_are_read_and_nothing_else_is_guessed(script, calls):
    assert calls_in(script) == calls


def test_names_that_repeat_names_do_not_multiply():
    script = "const a0 = 'x';" + "".join(f"const a{n + 1} = [a{n}, a{n}];" for n in range(50)) + "tools.a(a50)"

    assert calls_in(script) == [("a", [None, None])]


@given(st.lists(st.sampled_from([*"{}[],:'\"`\\ ()=", "tools.a(", "const b =", "b", "1", "//", "\n", "\\u12"])))
def test_any_text_gives_an_answer(pieces):
    assert len(calls_in("".join(pieces))) <= pieces.count("tools.a(")
