"""Looks through a project's transcripts for words. There is no index: only lines that hold their bytes are decoded."""

import heapq
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ctxwatchd import events as ev
from ctxwatchd.agents.base import Agent
from ctxwatchd.notes.readback import read_handover
from ctxwatchd.notes.sections import TITLE
from ctxwatchd.reading.heads import Head
from ctxwatchd.shell import output
from ctxwatchd.shell.commands import read_command
from ctxwatchd.tailing.lines import Cursor
from ctxwatchd.text.clean import one_line
from ctxwatchd.text.figures import counted, short_id
from ctxwatchd.text.secrets.answers import Answers

RESULT_CHARS = 3_000
MESSAGE_CHARS = 200_000

_MAX_HITS = 8
_KEPT = 3 * _MAX_HITS  # of a transcript; some turn out to match only a secret
_EXCERPT_CHARS = 320
_CONTEXT_LINES = 4  # before a match, for the decoder to know the call that a result answers
_CONTEXT_BYTES = 100_000
_LISTENED_BATCHES = 16  # of 1 MiB; there every line is decoded, to learn the secrets that the user gave
_EARLIER_SESSION = re.compile(rb"- Session id: `([\w.-]{1,120})`")
_WEIGHTS = {"user": 3, "agent": 2, "error": 2, "command": 1, "summary": 0}


class Passage(NamedTuple):
    author: str
    text: str  # raw


class Hit(NamedTuple):
    weight: int
    line: int
    author: str
    text: str  # raw


class Query:
    """All of its words must occur in one message, in any case. They are text, and no pattern."""

    def __init__(self, words: str) -> None:
        self.phrase = one_line(words).lower()
        self.words = self.phrase.split()
        # Punctuation may be escaped in a record, so a line is sifted by each word's longest run of letters.
        runs = {max(re.findall(r"\w+", word), key=len, default="") for word in words.split()} - {""}
        self._spellings = [_spellings(run) for run in sorted(runs, key=len, reverse=True)]

    def may_be_in(self, lowered: bytes) -> bool:
        return all(any(map(lowered.__contains__, spellings)) for spellings in self._spellings)

    def is_in(self, lowered: str) -> bool:
        return all(map(lowered.__contains__, self.words))


def search(query: Query, heads: Sequence[Head]) -> str:
    """`heads[0]` is the session to start from. Those whose notes it received come next, then the rest in order."""
    waiting, thread, total = list(heads), {heads[0].id}, 0
    found: dict[str, tuple[tuple[bool, int, int], str]] = {}  # by excerpt, since forks repeat their history
    while waiting and (len(found) < _MAX_HITS or waiting[0].id in thread):
        head = waiting.pop(0)
        with suppress(OSError):
            hits, count, earlier = _hits_in(head, query)
            thread |= earlier if head.id in thread else set()
            waiting.sort(key=lambda other: other.id not in thread)
            given = _secrets_given(head) if hits else Answers()
            excerpts = [(hit, _excerpt(given.safe(hit.text, MESSAGE_CHARS), query)) for hit in hits]
            total += count - sum(not text for _, text in excerpts)
            for hit, text in (pair for pair in excerpts if pair[1]):
                entry = f"{short_id(head.id)}, line {hit.line}, {hit.author}:\n  {text}\n"
                found.setdefault(text, ((head.id not in thread, -hit.weight, len(found)), entry))
    if not found:
        return ""
    shown = [entry for _, entry in sorted(found.values())[:_MAX_HITS]]
    while len(text := "".join(shown) + _last_line(total - len(shown), len(waiting))) > RESULT_CHARS:
        shown.pop()
    return text


def message_at(head: Head, line: int) -> str:
    """Empty if that line holds none."""
    decoder = head.agent.decoder()
    for first, lines in _batches(head.agent, head.path):
        if first <= line < first + len(lines):
            before = [
                event for one in lines[max(0, line - first - 50) : line - first] for event in decoder.events_in(one)
            ]
            passages = filter(None, map(_passage, _after(before, decoder.events_in(lines[line - first]))))
            given = _secrets_given(head)
            return "\n".join(f"{one.author}:\n{given.safe(one.text, MESSAGE_CHARS)}\n" for one in passages)
    return ""


def _hits_in(head: Head, query: Query) -> tuple[list[Hit], int, set[str]]:
    """The best and newest, how many there are, and the sessions whose notes it holds."""
    decoder, count, earlier = head.agent.decoder(), 0, set()
    best: dict[str, Hit] = {}  # by text, so that a repeated command takes one place
    for first, lines in _batches(head.agent, head.path):
        fed = 0
        heard: list[ev.Event] = []
        calls: dict[str, ev.ToolCall] = {}
        for index, line in enumerate(lines):
            if b"Session id: " in line:
                earlier |= {found.decode() for found in _EARLIER_SESSION.findall(line)}
            if not query.may_be_in(line.lower()):
                continue
            context = (one for one in lines[max(fed, index - _CONTEXT_LINES) : index] if len(one) < _CONTEXT_BYTES)
            before = [event for one in context for event in decoder.events_in(one)]
            events, fed = _after([*heard, *before], decoder.events_in(line)), index + 1
            heard = [event for event in (*heard, *before, *events) if _is_question(event)][-1:]
            calls |= {event.id: event for event in (*before, *events) if isinstance(event, ev.ToolCall)}
            for event in events:
                if found := _searched(event, calls, query):
                    count += 1
                    best[found[1].text] = Hit(found[0], first + index, *found[1])
        best = {hit.text: hit for hit in heapq.nlargest(_KEPT, best.values())}
    return list(best.values()), count, earlier


def _secrets_given(head: Head) -> Answers:
    """The agent goes on to repeat what the user gave it, with no label."""
    decoder, answers = head.agent.decoder(), Answers()
    for _, lines in islice(_batches(head.agent, head.path), _LISTENED_BATCHES):
        for event in (event for line in lines if len(line) < _CONTEXT_BYTES for event in decoder.events_in(line)):
            _hear(event, answers)
            _answered(event, answers)
    return answers


def _is_question(event: ev.Event) -> bool:
    return (isinstance(event, ev.Reply) and not event.thinking) or (
        isinstance(event, ev.ToolCall) and event.kind == "ask"
    )


def _after(before: Sequence[ev.Event], events: Sequence[ev.Event]) -> list[ev.Event]:
    """The events without any secret that the user gave in answer to those before them."""
    answers = Answers()
    for event in before:
        _hear(event, answers)
    return [_answered(event, answers) for event in events]


def _hear(event: ev.Event, answers: Answers) -> None:
    if _is_question(event) and (question := _passage(event)):
        answers.hear(question.text)


def _answered(event: ev.Event, answers: Answers) -> ev.Event:
    if isinstance(event, ev.Prompt | ev.Queued):
        return replace(event, text=answers.to_prompt(event.text))
    if isinstance(event, ev.ToolResult) and event.user_text:
        return replace(event, user_text=answers.to_tool(event.user_text))
    return event


def _searched(event: ev.Event, calls: dict[str, ev.ToolCall], query: Query) -> tuple[int, Passage] | None:
    passage = _passage(event)
    if passage and TITLE in passage.text and (handover := read_handover(passage.text)):
        passage = Passage(passage.author, handover.own_words)  # a note only repeats another transcript
    if not passage or not query.is_in(lowered := passage.text.lower()):
        return None
    call = event if isinstance(event, ev.ToolCall) else calls.get(getattr(event, "call_id", ""))
    if call and call.kind == "shell" and "ctxwatchd" in call.target and not read_command(call.target).runs:
        return None  # or a search would find itself
    if passage.author == "output":
        # A pipe hides a failure's status. What a program merely printed, such as a file, is better read afresh.
        if not call or call.kind not in ("shell", "poll"):
            return None
        found = output.scan(output.window(passage.text, 2_000, 6_000), failed=False)
        passage = Passage("error", "\n".join([*found.tests, *found.errors]))
        if not (query.is_in(lowered := passage.text.lower()) and read_command(call.target).runs):
            return None
    return _WEIGHTS[passage.author] + 4 * (query.phrase in lowered), passage


def _passage(event: ev.Event) -> Passage | None:
    match event:
        case ev.Prompt() | ev.Queued() if event.text:
            return Passage("user", event.text)
        case ev.Reply(thinking=False) | ev.Plan() if event.text:
            return Passage("agent", event.text)
        case ev.Plan() if event.tasks:
            return Passage("agent", "; ".join(todo.text for todo in event.tasks))
        case ev.Summary():
            return Passage("summary", event.text)
        case ev.ToolCall() if event.target:
            return Passage("command", event.target if event.kind == "shell" else f"{event.name} {event.target}")
        case ev.ToolResult() if event.user_text:
            return Passage("user", event.user_text)
        case ev.ToolResult() if event.text:
            return Passage("error" if event.outcome in ("failed", "timeout") else "output", event.text)
        case ev.TurnEnd() if event.error:
            return Passage("error", event.error)
    return None


def _excerpt(redacted: str, query: Query) -> str:
    """Empty if the words were part of a secret."""
    text = one_line(redacted)
    if not query.is_in(lowered := text.lower()):
        return ""
    at = lowered.find(query.phrase if query.phrase in lowered else max(query.words, key=len))
    start = max(0, min(at - _EXCERPT_CHARS // 3, len(text) - _EXCERPT_CHARS))
    return "…" * bool(start) + text[start : start + _EXCERPT_CHARS] + "…" * (start + _EXCERPT_CHARS < len(text))


def _last_line(more: int, unsearched: int) -> str:
    left_out = [
        f"{more:,} more found" * (more > 0),
        f"{counted(unsearched, 'session')} not searched" * bool(unsearched),
    ]
    advice = f"{', '.join(filter(None, left_out))}; more words narrow it. " * any(left_out)
    return f"{advice}`ctxwatchd search --session ID --line N` prints one whole.\n"


def _batches(agent: Agent, path: Path) -> Iterator[tuple[int, list[bytes]]]:
    """Lines, with the number of the first."""
    cursor, more = Cursor(), True
    while more:
        batch = agent.read(path, cursor, final=True)
        yield batch.cursor.line - len(batch.lines) + 1, batch.lines
        cursor, more = batch.cursor, batch.more and not batch.rewritten


def _spellings(run: str) -> set[bytes]:
    """`bytes.lower` knows only ASCII, and some agents escape the rest."""
    forms = {run} if run.isascii() else {run, run.lower(), run.upper(), run.title()}
    return {spelt.encode("utf-8", "replace").lower() for form in forms for spelt in (form, json.dumps(form)[1:-1])}
