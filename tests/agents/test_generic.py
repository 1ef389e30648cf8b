import json

import pytest

from ctxwatchd.errors import UserError
from ctxwatchd.reading.survey import survey_file
from ctxwatchd.settings.model import Settings
from tests.support.programs import ctxwatchd

ASK = {"role": "user", "content": "Fix the cart."}


def read(home, *records):
    (path := home / "chat.log").write_text("".join(json.dumps(record) + "\n" for record in records))
    return survey_file(path, Settings()).view


def test_openai_messages(home):
    call = {"id": "c1", "function": {"name": "run_shell", "arguments": '{"command": "make"}'}}
    usage = {"prompt_tokens": 9_000, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 8_000}}
    reply = {"role": "assistant", "content": None, "tool_calls": [call], "model": "gpt-4o", "usage": usage}
    view = read(
        home,
        {"role": "system", "content": "Be brief."},
        ASK,
        reply,
        {"role": "tool", "tool_call_id": "c1", "content": "ok"},
    )

    assert (view.agent, view.turns, view.tool_calls, view.tokens, view.window) == ("generic", 1, 1, 9_000, 128_000)


def test_anthropic_messages(home):
    use = {"type": "tool_use", "id": "t", "name": "read_file", "input": {"path": "a.py"}}
    reply = {"role": "assistant", "content": [use], "usage": {"input_tokens": 5, "cache_read_input_tokens": 7_000}}
    view = read(
        home, ASK, reply, {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "x"}]}
    )

    assert (view.turns, view.tool_calls, view.tokens, view.limit_source) == (1, 1, 7_005, "default")


def test_without_usage_or_vocabulary_the_size_comes_from_the_length_and_says_so(home):
    view = read(home, ASK, {"role": "assistant", "content": "x" * 30_000})

    assert (view.tokens_source, view.estimated_from, view.usage_missing) == ("estimated", "length", False)
    assert 10_000 < view.tokens < 11_000


@pytest.mark.parametrize(
    ("line", "model", "window"),
    [
        ("- **Model preference:** Gemini 2.5 Pro", None, 1_048_576),
        ("model preference: opus 4.7", None, 1_000_000),
        ("Model preference: whatever is cheap", None, 200_000),
        ("Model preference: gemini", "gpt-4o", 128_000),
    ],
)
def test_user_md_picks_a_row_only_when_no_model_is_named(home, project, line, model, window):
    (project / "USER.md").write_text(f"# Me\n{line}\n")

    assert read(home, {**ASK, "cwd": str(project), "model": model}).window == window


def test_transcripts_of_one_name_in_sibling_folders_are_different_sessions(home):
    for name in "ab":
        (home / name).mkdir()
        view = read(home / name, ASK)

    assert view.id == "b-chat"


def test_a_file_of_no_known_format_names_the_formats(home):
    with pytest.raises(UserError, match=r"Claude Code.*OpenAI or Anthropic"):
        read(home, {"level": "info", "msg": "started"})


@pytest.mark.parametrize("command", ["check", "report", "resume"])
def test_a_file_of_no_known_agent_is_said_to_be_one(command, home):
    read(home, {"type": "message", "message": ASK}, {"role": "assistant", "content": "Done."})

    assert "No known agent wrote this" in " ".join(ctxwatchd(command, home / "chat.log").stdout.split())
