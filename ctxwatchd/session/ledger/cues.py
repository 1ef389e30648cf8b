"""Words that hint at what a sentence is for. They only add weight: structure decides what can enter a note.

Each pattern expects lower-case text.
"""

import re


def _any(words: str, unspaced: str = "") -> re.Pattern[str]:
    spaced = rf"\b(?:{words.replace(', ', '|')})\b"
    return re.compile(f"{spaced}|{unspaced.replace(', ', '|')}" if unspaced else spaced)


RULE = _any(
    "never, always, (?<!i )(?<!it )(?<!they )do(?:n['’]?t| not), must(?:n't)?, (?<!-)(?<!ly )only(?!-), avoid, "
    "instead, prefer, rather, make sure, ensure, no need, stop, without, should(?:n['’]?t| not| always), we should, "
    "remember, keep, leave, from now on, important, (?:^|(?<=[-.,!] )|(?<=please )|(?<=just ))use, ^no, not allowed, "
    "nunca, siempre, sempre, evita, en vez, em vez, não (?:use|faça|altere|mexa), no (?:uses|toques|cambies|hagas), "
    "jamais, toujours, au lieu, il faut, nie, niemals, immer, keine?n?, statt, nur, "
    "никогда, всегда, только, нельзя, вместо, не (?:надо|нужно|трогай|используй|меняй)",
    "不要, 不能, 不许, 必须, 禁止, 务必, 只能, 始终, 一律, 别用, 别改, "
    "ないで, 必ず, 常に, 代わりに, 하지 마, 반드시, 항상, 절대",
)
SAID_BEFORE = _any(
    "i (?:already |just )?(?:told you|said|asked you), (?:second|third|last) time, how many times, "
    "ya te dije, já disse, déjà dit, schon gesagt, я же (?:сказал|говорил|просил)а?",
    "说过, 言った, 말했",
)
CAUSE = _any(
    "root cause, because, caused by, due to, culprit, turns out, the (?:real |actual |main )?(?:problem|issue|bug|"
    "reason|cause|fix|solution)(?: here)?(?: is| was| should), found (?:it|the \\w+), that's why, "
    "instead of, rather than, decided, decision:, chose, workaround, "
    "porque, causa, parce que, weil, ursache, потому что, причина",
    "原因, 因为, 导致, 决定, 改为, 理由, 決定, 원인, 때문",
)
CONSEQUENCE = _any("means, so that, approach, requires?, needs?, found, but, not")
NEXT = _any("next (?:steps?|up|is|in), remain(?:s|ing), still (?:needs?|to do), left to do", "下一步, 次は")
SETBACK = _any(
    "fail(?:s|ed|ing|ures?)?, broken, breaks, bugs?, still, cannot, can't, (?:did|does|is|was|wo)(?:n't| not), "
    "not yet, missing, reverted, rejected, blocked, wrong, falla, falhou, échoue, fehler, ошибка",
    "失败, 错误, 失敗, 실패",
)
LEFT_OPEN = _any(
    "remain(?:s|ing)?, pending, todo, not yet, uncommitted, not committed, follow-up, deferred, next, later, "
    "still need, pendiente, pendente, осталось",
    "下一步, 尚未, 待办, 残り",
)
OUTCOME = _any(
    "fixed, added, created, implemented, committed, pushed, merged, removed, disabled, changed, switched, renamed, "
    "works, working, pass(?:es|ed)?, complete[d]?, done, verified, confirmed, now \\w+s",
    "完成, 已, 完了, 완료",
)
HEDGE = _any("likely, probably, maybe, might, may have, perhaps, could, seems, suspect, options?, alternatively, if")
NARRATION = re.compile(
    r"(?:(?:now|next|first|ok|okay|good|great|perfect|so|and|then|but)[,!]? ){0,2}"
    r"(?:let me|let's|i'll|i will|i'm going to|i need to|i (?:now )?(?:have|understand|see)"
    r"|you're (?:absolutely )?right|good (?:question|point|catch|idea)|great question|want me to|would you like"
    r"|voy a|vou |je vais|让我)"
)
