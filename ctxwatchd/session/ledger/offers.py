"""What a short answer refers to: the agent's closing question, its offer, or the options that the answer picks."""

import re
from functools import reduce

from ctxwatchd.session.ledger import cues
from ctxwatchd.session.ledger.replies import parsed
from ctxwatchd.text.sentences import join, shorten, without_code

_ENDING_CHARS = 700
_PROPOSAL_CHARS = 480
_CLEAR_CHARS = 70  # a question this long says what it is about
_MAX_PICKED = 4
_OPTION = re.compile(
    r"^(?:\d{1,2}[.)] (?=\W{0,3}\[))?[-#*|`\[ ]{0,8}+"
    r"(?:[^\W\d]{2,12}+ )?(\d{1,2}|[A-Z]{1,2})\**+(?: ?[.):\]–—]| \|)[^\n]++",
    re.MULTILINE,
)
# "All 11 issues" and "5 seconds" count things.
_NUMBER = re.compile(
    r"(?<![\w./])(?<!all )(?<!the )\d{1,2}(?![\w%/]|\.\d| (?!plus|does|looks|seems|sounds)[a-z]{3,20}s\b)"
)
_LETTER = re.compile(r"(?:option )?([A-Za-z]{1,2})\W*+", re.IGNORECASE)
_NUMBERED_LETTER = re.compile(r"(\d{1,2})[.):]? ?([A-Z])(?!\w| [a-z])")


def options_named(reply: str, answer: str) -> str:
    """The items of a reply that an answer picks, as "2", "do 1 and 3", "B" and "1) A 2) C" do."""
    options = [(found[1], found[0]) for found in _OPTION.finditer(reply)]
    options += [(line[:2].rstrip(".)"), line) for key, line in options if line[0].isdigit() and not key.isdigit()]
    keys = [key for key, _ in options]
    lines: list[str] = []
    if pairs := _NUMBERED_LETTER.findall(answer):
        for number, letter in pairs:
            start = _last(keys, number)
            if start is not None and letter in keys[start:]:
                lines += (options[start][1], options[keys.index(letter, start)][1])
    else:
        picked = [one[1].upper()] if (one := _LETTER.fullmatch(answer)) else _NUMBER.findall(answer)[:_MAX_PICKED]
        lines = [options[index][1] for key in picked if (index := _last(keys, key)) is not None]
    chosen = [part.text.removesuffix(", or").removesuffix(", and") for line in lines for part in parsed(line)[:2]]
    return shorten(reduce(join, chosen), _PROPOSAL_CHARS) if chosen else ""


def proposal(reply: str) -> str:
    """A reply's last question or offer with what it points at, or else its last statements."""
    if not (parts := parsed(_ending(reply))):
        return ""
    asking = [index for index, part in enumerate(parts) if part.asks or cues.OFFER(part.text)]
    start = asking[-1] if asking else len(parts) - 1
    while start > 0 and sum(len(part.text) for part in parts[start - 1 :]) < _PROPOSAL_CHARS:
        is_clear = sum(len(part.text) for part in parts[start:]) > (_CLEAR_CHARS if asking else 4 * _CLEAR_CHARS)
        if is_clear and not parts[start].listed:
            break
        start -= 1
    return shorten(reduce(join, (part.text for part in parts[start:])), _PROPOSAL_CHARS)


def closing_question(reply: str) -> str:
    """The question with which a reply ends, if it does."""
    if not any(mark in reply for mark in "?？؟"):
        return ""
    statements_after = 0
    for part in reversed(parsed(_ending(reply))[-6:]):
        if part.asks:
            return proposal(reply)
        statements_after += not part.listed
        if statements_after > 1:
            break
    return ""


def last_question(reply: str) -> str:
    """The same without what leads up to it."""
    return [part.text for part in parsed(_ending(reply)) if part.asks][-1] if closing_question(reply) else ""


def last_offer(reply: str) -> str:
    """The sentence with which a reply ends, if it asks or offers something."""
    ending = [part for part in parsed(_ending(reply)) if not part.listed][-1:]
    return "".join(part.text for part in ending if (part.asks or cues.OFFER(part.text)) and not part.introduces)


def _last(keys: list[str], key: str) -> int | None:
    return len(keys) - 1 - keys[::-1].index(key) if key in keys else None


def _ending(reply: str) -> str:
    if len(reply) <= _ENDING_CHARS or len(reply := without_code(reply)) <= _ENDING_CHARS:
        return reply
    tail = reply[-_ENDING_CHARS:]
    return tail.partition("\n")[2] or tail.partition(". ")[2] or tail
