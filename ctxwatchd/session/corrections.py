"""Which of the things that the user said twice were corrections. People also repeat routine prompts."""

from collections.abc import Iterator
from typing import NamedTuple

from ctxwatchd.session.ledger.cues import SAID_BEFORE, Cue
from ctxwatchd.session.ledger.messages import Message
from ctxwatchd.session.state import Session

_INSISTENT_TIMES = 3

_REPROACH = Cue(
    "why (?:did|do|are|would) you, you (?:keep|still|did it again|forgot|ignored), ^(?:once )?again(?=[,:!]), "
    "i (?:have |'ve )?(?:already )?(?:told|asked), as i (?:mentioned|wrote)"
)
_OBJECTION = Cue("(?:no|nope|wrong|non|nein|não|нет)(?=[,.!:]| -| —), stop, that's (?:wrong|not)", "不对, 不是, 違う")
_BAN = Cue("(?:please )?(?:never|always|do(?:n['’]?t| not)|avoid)", "不要")
_STANDING = Cue("never, always, from now on, in this (?:repo|repository|project|codebase)")
_PASSING = Cue("yet, for now, right now, this time, today, next, first, continue, (?:this|that|the \\w+) one, until")


class Repeated(NamedTuple):
    text: str
    lines: tuple[int, ...]
    insisted: bool  # beyond doubt, the agent went against it
    lasting: bool  # nothing in it speaks of that moment alone


def repeated_corrections(session: Session) -> Iterator[Repeated]:
    ledger = session.ledger
    for text, lines in ((found.text, found.lines) for found in ledger.repeated_corrections()):
        repeats = [message for message in ledger.messages.kept if message.line in lines[1:]]
        lowered = text.lower()
        lasting = not _PASSING.within(lowered)
        if any(map(_reproaches, repeats)):
            yield Repeated(text, lines, True, lasting)
        elif any(map(_objects, repeats)) and (lasting or any(map(_stops_the_agent, repeats))):
            yield Repeated(text, lines, len(lines) >= _INSISTENT_TIMES or _STANDING.within(lowered), lasting)
        elif lasting and _BAN.begins(lowered):
            yield Repeated(text, lines, False, True)


def _reproaches(message: Message) -> bool:
    lowered = message.text.lower()
    return SAID_BEFORE.within(lowered) or _REPROACH.within(lowered)


def _objects(message: Message) -> bool:
    return _stops_the_agent(message) or _OBJECTION.begins(message.text.lower())


def _stops_the_agent(message: Message) -> bool:
    return message.occasion in ("interruption", "refusal")
