"""Words that hint at what a sentence is for. They only add weight: structure decides what can enter a note.

Each cue is a bit, and `marks` finds them all in one pass over a sentence's words.
"""

import re
from functools import cache

# Punctuation ends a word. An apostrophe or a hyphen does not.
_SPACED = bytes(code if code > 127 or chr(code).isalnum() or chr(code) in "'_-" else ord(" ") for code in range(256))

_PHRASES: dict[int, list[str]] = {}
_UNSPACED: dict[str, int] = {}


def _cue(phrases: str, unspaced: str = "") -> int:
    bit = 1 << len(_PHRASES)
    _PHRASES[bit] = phrases.split(", ")
    for phrase in filter(None, unspaced.split(", ")):
        _UNSPACED[phrase] = _UNSPACED.get(phrase, 0) | bit
    return bit


FIRM_RULE = _cue(
    "must, mustn't, should never, you never, we never, and never, but never, also never, should always, you always, "
    "we always, and always, but always, also always, and don't, but don't, also don't, and do not, but do not, "
    "also do not, make sure, prefer, from now on, not allowed, "
    "nunca, siempre, sempre, evita, não use, não faça, não altere, não mexa, no uses, no toques, no cambies, no hagas, "
    "jamais, toujours, il faut, niemals, никогда, всегда, нельзя, не надо, не нужно, не трогай, не используй, не меняй",
    "不要, 不许, 必须, 禁止, 务必, 只能, 始终, 一律, 别用, 别改, ないで, 必ず, 常に, 하지 마, 반드시, 항상, 절대",
)
# A rule where it opens a clause.
COMMAND = _cue("never, always, don't, dont, do not, avoid, use, keep, only, leave, stop, remember, no need, important")
# In a short message these mark a constraint too; in pasted text they mostly describe.
MILD_RULE = _cue(
    "never, always, don't, dont, do not, only, instead, rather, ensure, no need, without, shouldn't, shouldnt, "
    "should not, we should, keep, avoid, "
    "en vez, em vez, au lieu, nie, immer, kein, keine, keinen, statt, nur, только, вместо",
    "不能, 代わりに",
)
PROHIBITION = _cue("never, don't, do not, without, from now on", "不要")
# Marks text in which the lack of a cue means something. The other languages' lists are too short for that.
ENGLISH = _cue(
    "the, you, your, this, that, it, it's, and, should, what, with, please, now, is, are, to, of, for, we, more, "
    "some, then, them, how, can, not, from, be, up, out, my, but, just, again, next, about, into, have, there"
)
SAID_BEFORE = _cue(
    "i told you, i already told, i just told, i said, i already said, i just said, i asked you, i already asked, "
    "i just asked, second time, third time, last time, how many times, "
    "ya te dije, já disse, déjà dit, schon gesagt, я же сказал, я же сказала, я же говорил, я же говорила, "
    "я же просил, я же просила",
    "说过, 言った, 말했",
)
CAUSE = _cue(
    "root cause, because, caused by, due to, culprit, turns out, the problem, the issue, the bug, the reason, "
    "the cause, the fix, the solution, real problem, real issue, real bug, real cause, real fix, actual problem, "
    "actual issue, actual bug, main problem, main issue, found it, found the, that's why, "
    "porque, causa, parce que, weil, ursache, потому что, причина",
    "原因, 因为, 导致, 理由, 원인, 때문",
)
CHOICE = _cue(
    "instead of, rather than, decided, decision, chose, opted, going with, go with, settled on, workaround, "
    "entschieden, decidí, decidi, décidé, решил",
    "决定, 改为, 決定, にしました, 결정",
)
CONSEQUENCE = _cue("means, so that, approach, require, requires, need, needs, found, but, not, next, later")
NEXT = _cue(
    "next step, next steps, next up, next is, next in, remaining, what remains, still need, still needs, still to do, "
    "left to do",
    "下一步, 次は",
)
POINTER = _cue(
    "them, these, those, above, the rest, your, you listed, you found, you suggested, you proposed, findings"
)
AT_PRESENT = _cue("current, currently, in progress, unresolved, not yet")
OFFER = _cue("option, options, alternative, alternatives, want me to, like me to, should i, pros, cons")
SETBACK = _cue(
    "fail, fails, failed, failing, failure, failures, broken, breaks, bug, bugs, still, cannot, can't, didn't, "
    "doesn't, isn't, wasn't, won't, did not, does not, is not, was not, not yet, missing, reverted, rejected, blocked, "
    "wrong, falla, falhou, échoue, fehler, ошибка",
    "失败, 错误, 失敗, 실패",
)
LEFT_OPEN = _cue(
    "remain, remains, remaining, pending, todo, not yet, uncommitted, not committed, follow-up, deferred, "
    "still need, pendiente, pendente, осталось",
    "下一步, 尚未, 待办, 残り",
)
OUTCOME = _cue(
    "fixed, added, created, implemented, committed, pushed, merged, removed, disabled, changed, switched, renamed, "
    "works, working, pass, passes, passed, complete, completed, done, verified, confirmed, now",
    "完成, 已, 完了, 완료",
)
HEDGE = _cue(
    "likely, probably, presumably, maybe, might, may have, perhaps, could, seems, suspect, suspicion, hypothesis, "
    "theory, would be, option, options, alternatively, if"
)

_OPENINGS = {
    "assent": "yes|yeah|yep|ok(?:ay)?|sure|no|sounds|looks|thanks?|continue|go ahead|keep going|carry on|try again",
    "remark": r"i(?:'ve|'m| have| was| am| just| \w+ed)|it|that|there|but|hm+|o+h|a+h+|wait|hold on|sorry",
    "deed": r"(?:(?:so|now|ok|okay),? )?(?:i'll|i will|i've|i'm (?:going|using)|i (?:\w+ed|chose|went|kept|made)|"
    r"we(?:'ll| will| chose| went| \w+ed)|let me|let's|(?:as a )?workaround|"
    r"us(?:e|ed|ing)|switch(?:ed|ing)?|go(?:ing)?|kept|keeping|"
    r"the (?:fix|solution|approach|plan)|decision|decided|instead of|rather than)",
    "narration": "(?:(?:now|next|first|ok|okay|good|great|perfect|so|and|then|but)[!,]? ){0,2}"
    "(?:let me|let's|i'll|i will|i'm going to|i need to|i (?:now )?(?:have|understand|see))|"
    "you're (?:absolutely )?right|(?:good|great) (?:question|point|catch|idea)|want me to|would you like|"
    "voy a|vou|je vais|让我.*",
}
# A cue's word, where it is no cue.
_DESCRIBING = r"\b(?:(?:i|it|they|why|that \w++) do(?:n't|nt| not)|(?:\w*+(?<=s)|and|i|i've) only|keep going)\b"
_CLAUSE = r"(?:^|[-.,;:!(] |[(\n]|please |just )"


def marks(text: str) -> int:
    """The cues that occur in the text."""
    lowered, found = text.lower(), 0
    if not lowered.isascii():
        lowered = lowered.replace("’", "'").replace("—", " ")
        for phrase in _unspaced().findall(lowered):
            found |= _UNSPACED[phrase]
    words = lowered.encode("utf-8", "replace").translate(_SPACED).split()
    index, spaced = _index(), b""
    for word in index.keys() & words:
        alone, phrases = index[word]
        found |= alone
        for phrase, bit in phrases:
            spaced = spaced or b" %b " % b" ".join(words)
            if phrase in spaced:
                found |= bit
    return found


def opens_with(kind: str, text: str) -> bool:
    """Whether the text begins as an "assent", a "remark", a "deed" or a "narration" does."""
    return _opening(kind).match(text) is not None


def commands(text: str) -> bool:
    """Whether a word of `COMMAND` opens a clause."""
    return _command().search(text.lower().replace("’", "'")) is not None


def prescribing_marks(text: str) -> int:
    """`marks`, less words that only describe, as in "I don't know" or "it has only one"."""
    return marks(_describing().sub(" ", text.lower().replace("’", "'")))


def may_hold(cue: int, text: str) -> bool:
    """A quick test for long text. It can be wrong only in saying yes."""
    lowered = text.lower()
    return any(map(lowered.__contains__, _spellings(cue, lowered.isascii())))


# All of these are built on first use: most commands never need them, and start-up time counts.
@cache
def _index() -> dict[bytes, tuple[int, list[tuple[bytes, int]]]]:
    """By word: the cues that it gives alone, and the phrases of which it is the longest word."""
    index: dict[bytes, tuple[int, list[tuple[bytes, int]]]] = {}
    for bit, phrases in _PHRASES.items():
        for phrase in map(str.encode, phrases):
            word = max(reversed(phrase.split()), key=len)
            alone, longer = index.get(word, (0, []))
            index[word] = (alone | bit, longer) if word == phrase else (alone, [*longer, (b" %b " % phrase, bit)])
    return index


@cache
def _spellings(cue: int, only_ascii: bool) -> tuple[str, ...]:
    found = (*_PHRASES[cue], *(phrase for phrase, bits in _UNSPACED.items() if bits & cue))
    return tuple(phrase for phrase in found if phrase.isascii() or not only_ascii)


@cache
def _unspaced() -> re.Pattern[str]:
    return re.compile("|".join(_UNSPACED))


@cache
def _opening(kind: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{_OPENINGS[kind]})\b", re.IGNORECASE)


@cache
def _command() -> re.Pattern[str]:
    return re.compile(rf"{_CLAUSE}(?!keep going|important[^:])(?:{'|'.join(_PHRASES[COMMAND])})\b")


@cache
def _describing() -> re.Pattern[str]:
    return re.compile(_DESCRIBING)
