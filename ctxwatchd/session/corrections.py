"""Which of the things that the user said twice were corrections. People also repeat routine prompts."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ctxwatchd.session.ledger.binding import reach_of
from ctxwatchd.session.ledger.cues import OBJECTION, SAID_BEFORE
from ctxwatchd.session.ledger.messages import Message, Occasion
from ctxwatchd.session.state import Session
from ctxwatchd.text.sentences import pieces
from ctxwatchd.text.terms import terms

_INSISTENT_TIMES = 3
_MAX_CHARS = 330
_CACHED_MESSAGES = 256
_MAX_RETYPED_CHARS = 150  # longer text that recurs to the letter is a template or a replay
_SAME_POINT = 0.7  # of the terms of both messages
_SAME_TOPIC = 0.4  # enough where the user also says that it is a repeat

# Patterns for lower-case text. `re` compiles them when first used, which in most sessions is never.
_REPROACH = (
    r"\b(?:why (?:did|do|are|would) you|you (?:keep|still|did it again|forgot|ignored)"
    r"|i(?: have|'ve) (?:already )?(?:told|asked|said)|as i (?:mentioned|wrote))\b|^(?:once )?again[,:!]"
)
_BAN = r"(?:please )?(?:never|always|do(?:n['’]?t| not)|avoid)\b|不要"
_STANDING = r"\b(?:never|always|from now on|in this (?:repo|repository|project|codebase))\b"
_PASSING = r"\b(?:yet|for now|right now|this time|today|next|first|continue|until|(?:this|that|the \w++) one)\b"


class Repeated(NamedTuple):
    text: str
    lines: tuple[int, ...]
    insisted: bool  # beyond doubt, the agent went against it
    lasting: bool  # no word in it, such as "for now", limits it to that moment


def repeated_corrections(session: Session) -> Iterator[Repeated]:
    for said in said_again(session.ledger.messages.kept):
        text, lines, repeats = said[-1].text, tuple(message.line for message in said), said[1:]
        lowered = text.lower()
        lasting = not re.search(_PASSING, lowered)
        if any(map(_reproaches, repeats)):
            yield Repeated(text, lines, True, lasting)
        elif any(map(_objects, repeats)) and (lasting or any(map(_stops_the_agent, repeats))):
            yield Repeated(text, lines, len(lines) >= _INSISTENT_TIMES or bool(re.search(_STANDING, lowered)), lasting)
        elif lasting and re.match(_BAN, lowered):
            yield Repeated(text, lines, False, True)


def said_again(messages: list[Message]) -> list[list[Message]]:
    """Groups of short messages that make one point, with work by the agent between them."""
    groups: list[tuple[frozenset[str], list[Message]]] = []
    for message in messages:
        text = message.text
        if (
            not text
            or len(text) > _MAX_CHARS
            or (message.thin and not (_instructs(message) or SAID_BEFORE(text)))
            or text[0] == "/"
            or message.occasion == "answer"
        ):
            continue
        words, again = _features(text)
        for earlier, said in groups if again or _instructs(message) else ():
            if not (common := len(earlier.intersection(words))):
                continue
            shares = common / len(words), common / len(earlier)
            same = max(shares) >= _SAME_TOPIC if again else min(shares) >= _SAME_POINT
            same &= len(text) <= _MAX_RETYPED_CHARS or text != said[-1].text
            # Sending a prompt again before the agent has acted on it corrects nothing.
            if same and any(other.calls for other in messages if said[-1].step <= other.step < message.step):
                said.append(message)
                break
        else:
            groups.append((frozenset(words), [message]))
    return [said for _, said in groups if len(said) > 1]


@lru_cache(_CACHED_MESSAGES)
def _features(text: str) -> tuple[tuple[str, ...], bool]:
    return (*terms(text),), SAID_BEFORE(text)


def _instructs(message: Message) -> bool:
    return message.occasion == "refusal" or _holds_a_rule(message.text, message.occasion, message.amends_plan)


@lru_cache(_CACHED_MESSAGES)  # asked of the same messages at every note
def _holds_a_rule(text: str, occasion: Occasion, amends_plan: bool) -> bool:
    message = Message(text, occasion, 0, 0, amends_plan=amends_plan)
    return any(reach_of(piece, message, opens_session=True) for piece in pieces(text))


def _reproaches(message: Message) -> bool:
    return bool(SAID_BEFORE(message.text) or re.search(_REPROACH, message.text.lower()))


def _objects(message: Message) -> bool:
    return _stops_the_agent(message) or OBJECTION(message.text)


def _stops_the_agent(message: Message) -> bool:
    return message.occasion in ("interruption", "refusal")
