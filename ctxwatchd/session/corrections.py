"""Which of the things that the user said twice were corrections. People also repeat routine prompts."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxwatchd.session.ledger.cues import SAID_BEFORE, marks
from ctxwatchd.session.ledger.messages import Message
from ctxwatchd.session.state import Session

_INSISTENT_TIMES = 3

# Patterns for lower-case text. `re` compiles them when first used, which in most sessions is never.
_REPROACH = (
    r"\b(?:why (?:did|do|are|would) you|you (?:keep|still|did it again|forgot|ignored)"
    r"|i(?: have|'ve) (?:already )?(?:told|asked|said)|as i (?:mentioned|wrote))\b|^(?:once )?again[,:!]"
)
_OBJECTION = r"(?:no|nope|wrong|non|nein|não|нет)(?:[,.!:]| [-—])|stop\b|that's (?:wrong|not)\b|不对|不是|違う"
_BAN = r"(?:please )?(?:never|always|do(?:n['’]?t| not)|avoid)\b|不要"
_STANDING = r"\b(?:never|always|from now on|in this (?:repo|repository|project|codebase))\b"
_PASSING = r"\b(?:yet|for now|right now|this time|today|next|first|continue|until|(?:this|that|the \w++) one)\b"


class Repeated(NamedTuple):
    text: str
    lines: tuple[int, ...]
    insisted: bool  # beyond doubt, the agent went against it
    lasting: bool  # no word in it, such as "for now", limits it to that moment


def repeated_corrections(session: Session) -> Iterator[Repeated]:
    ledger = session.ledger
    for text, lines in ((found.text, found.lines) for found in ledger.repeated_corrections()):
        repeats = [message for message in ledger.messages.kept if message.line in lines[1:]]
        lowered = text.lower()
        lasting = not re.search(_PASSING, lowered)
        if any(map(_reproaches, repeats)):
            yield Repeated(text, lines, True, lasting)
        elif any(map(_objects, repeats)) and (lasting or any(map(_stops_the_agent, repeats))):
            yield Repeated(text, lines, len(lines) >= _INSISTENT_TIMES or bool(re.search(_STANDING, lowered)), lasting)
        elif lasting and re.match(_BAN, lowered):
            yield Repeated(text, lines, False, True)


def _reproaches(message: Message) -> bool:
    return bool(marks(message.text) & SAID_BEFORE or re.search(_REPROACH, message.text.lower()))


def _objects(message: Message) -> bool:
    return _stops_the_agent(message) or bool(re.match(_OBJECTION, message.text.lower()))


def _stops_the_agent(message: Message) -> bool:
    return message.occasion in ("interruption", "refusal")
