"""Words that hint at what a sentence is for. They only add weight: structure decides what can enter a note.

Each expects lower-case text.
"""

import re
from functools import cached_property

_START = r"(?:^|(?<=[-.,;:!(][ ])|(?<=[(\n])|(?<=please )|(?<=just ))"


class Cue:
    """Compiled on first use: most commands never need one, and start-up time counts."""

    def __init__(self, words: str, unspaced: str = "") -> None:
        self._source = rf"\b(?:{words.replace(', ', '|')})\b" + (unspaced and f"|{unspaced.replace(', ', '|')}")

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self._source)

    def within(self, text: str) -> bool:
        return self._pattern.search(text) is not None

    def begins(self, text: str) -> bool:
        return self._pattern.match(text) is not None


FIRM_RULE = Cue(
    f"{_START}(?:never|always|do(?:n['’]?t| not)|avoid|use|keep(?! going)|only|leave|stop|remember|no need), "
    "must(?:n't)?, "
    "(?:should|you|we|and|but|also) (?:never|always), (?:and|but|also) do(?:n['’]?t| not), "
    "make sure, prefer, from now on, important(?=:), not allowed, "
    "nunca, siempre, sempre, evita, não (?:use|faça|altere|mexa), no (?:uses|toques|cambies|hagas), "
    "jamais, toujours, il faut, niemals, никогда, всегда, нельзя, не (?:надо|нужно|трогай|используй|меняй)",
    "不要, 不许, 必须, 禁止, 务必, 只能, 始终, 一律, 别用, 别改, ないで, 必ず, 常に, 하지 마, 반드시, 항상, 절대",
)
# In a short message these mark a constraint too; in pasted text they mostly describe.
MILD_RULE = Cue(
    "never, always, (?<!i )(?<!it )(?<!they )do(?:n['’]?t| not), (?<!-)(?<!s )(?<!and )only(?!-), "
    "instead, rather, ensure, no need, "
    "without, should(?:n['’]?t| not), we should, keep(?! going), avoid, "
    "en vez, em vez, au lieu, nie, immer, keine?n?, statt, nur, только, вместо",
    "不能, 代わりに",
)
PROHIBITION = Cue("never, (?<!i )(?<!it )(?<!why )do(?:n['’]t| not), without, from now on", "不要")
# Marks text in which the lack of a cue means something. The other languages' lists are too short for that.
ENGLISH = Cue("the, you, this, that, it, and, should, what")
ASSENT = Cue(
    "yes, yeah, yep, ok(?:ay)?, sure, no, sounds, looks, thanks?, continue, go ahead, keep going, carry on, try again"
)
SAID_BEFORE = Cue(
    "i (?:already |just )?(?:told you|said|asked you), (?:second|third|last) time, how many times, "
    "ya te dije, já disse, déjà dit, schon gesagt, я же (?:сказал|говорил|просил)а?",
    "说过, 言った, 말했",
)
CAUSE = Cue(
    "root cause, because, caused by, due to, culprit, turns out, the (?:real |actual |main )?(?:problem|issue|bug|"
    "reason|cause|fix|solution)(?: here)?(?: is| was| should), found (?:it|the \\w+), that's why, "
    "instead of, rather than, decided, decision(?=:), chose, workaround, "
    "porque, causa, parce que, weil, ursache, потому что, причина",
    "原因, 因为, 导致, 决定, 改为, 理由, 決定, 원인, 때문",
)
CONSEQUENCE = Cue("means, so that, approach, requires?, needs?, found, but, not")
NEXT = Cue(
    "next (?:steps?|up|is|in), remaining(?=:| work| tasks| steps), what remains, still (?:needs?|to do), left to do",
    "下一步, 次は",
)
AT_PRESENT = Cue("current(?:ly)?, in progress, unresolved, not yet")
OFFER = Cue("options?, alternatives?, (?:want|like) me to, should i")
SETBACK = Cue(
    "fail(?:s|ed|ing|ures?)?, broken, breaks, bugs?, still, cannot, can't, (?:did|does|is|was|wo)(?:n't| not), "
    "not yet, missing, reverted, rejected, blocked, wrong, falla, falhou, échoue, fehler, ошибка",
    "失败, 错误, 失敗, 실패",
)
LEFT_OPEN = Cue(
    "remain(?:s|ing)?, pending, todo, not yet, uncommitted, not committed, follow-up, deferred, next, later, "
    "still need, pendiente, pendente, осталось",
    "下一步, 尚未, 待办, 残り",
)
OUTCOME = Cue(
    "fixed, added, created, implemented, committed, pushed, merged, removed, disabled, changed, switched, renamed, "
    "works, working, pass(?:es|ed)?, complete[d]?, done, verified, confirmed, now \\w+s",
    "完成, 已, 完了, 완료",
)
HEDGE = Cue("likely, probably, maybe, might, may have, perhaps, could, seems, suspect, options?, alternatively, if")
NARRATION = Cue(
    "(?:(?:now|next|first|ok|okay|good|great|perfect|so|and|then|but)[!,]? ){0,2}"
    "(?:let me, let's, i'll, i will, i'm going to, i need to, i (?:now )?(?:have|understand|see)), "
    "you're (?:absolutely )?right, (?:good|great) (?:question|point|catch|idea), want me to, would you like, "
    "voy a, vou, je vais",
    "让我",
)
