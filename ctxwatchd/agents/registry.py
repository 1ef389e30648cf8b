"""Every agent that ctxwatchd reads. A new one needs a line here, and its name in the settings."""

import codecs
from pathlib import Path

from ctxwatchd.agents.antigravity.agent import Antigravity
from ctxwatchd.agents.base import Agent
from ctxwatchd.agents.claude_code.agent import ClaudeCode
from ctxwatchd.agents.codex.agent import Codex
from ctxwatchd.agents.common.records import OBJECTS
from ctxwatchd.agents.copilot.agent import Copilot
from ctxwatchd.agents.cursor.agent import CursorAgent
from ctxwatchd.agents.gemini.agent import Gemini
from ctxwatchd.agents.generic import Generic
from ctxwatchd.agents.kimi.agent import Kimi
from ctxwatchd.agents.opencode.agent import OpenCode
from ctxwatchd.agents.pi.agent import Pi
from ctxwatchd.agents.qwen.agent import Qwen
from ctxwatchd.errors import UserError
from ctxwatchd.tailing.lines import MAX_LINE_BYTES, read_start

# In the order in which they are asked about a file: the loosest format comes last.
_ALL: tuple[Agent, ...] = (
    ClaudeCode(),
    Codex(),
    Gemini(),
    Qwen(),
    Pi(),
    Copilot(),
    Kimi(),
    Antigravity(),
    OpenCode(),
    CursorAgent(),
    Generic(),
)
AGENTS = {agent.name: agent for agent in _ALL}

# Bytes and lines looked at. The second try is for files that open with bookkeeping or with a very long line.
_SAMPLES = ((256 << 10, 40), (MAX_LINE_BYTES, 2_000))


def recognise(path: Path) -> Agent:
    """The agent whose format a file has, judged by its content."""
    for agent in _ALL:
        if agent.recognises(path, []):
            return agent
    for size, lines in _SAMPLES:
        start = read_start(path, size)
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            break
        sample = start.split(b"\n", lines)[:lines]
        records = [record for line in sample for record in OBJECTS.parse(line)]
        for agent in _ALL:
            if agent.recognises(path, records):
                return agent
    if not start.strip():
        raise UserError(f"{path} is empty")
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise UserError(f"{path} is saved as UTF-16; transcripts are UTF-8 (convert it with: iconv -f UTF-16 -t UTF-8)")
    titles = ", ".join(agent.title for agent in _ALL)
    raise UserError(f"{path} holds no session in a format that ctxwatchd reads: {titles}")
