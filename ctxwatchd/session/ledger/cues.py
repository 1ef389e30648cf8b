"""Words that hint at what a sentence is for. Structure decides first; these settle what it leaves open.

They are English, with short lists for the commonest other languages. Each is compiled when first used.
"""

import re
from functools import cached_property


class Cue:
    """`words` are matched whole. `unspaced` is for scripts without spaces, and for stems."""

    def __init__(self, words: str, unspaced: str = "", *, opening: bool = False) -> None:
        self._source = "|".join(filter(None, (rf"\b(?:{words})(?!\w)", unspaced)))
        self._opening = opening

    def __call__(self, text: str) -> bool:
        lowered = text.lower().replace("’", "'")
        return (self._pattern.match if self._opening else self._pattern.search)(lowered) is not None

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self._source)


# What the user says.
ASSENT = Cue(
    r"y|yes|yeah|yep|yup|sure|ok(?:ay)?(?=\W*$)|sounds|looks good|lgtm|go ahead|do it|please do|approved"
    r"|confirmed|oui|ja|sí|si|sim|да|네",
    "可以|好的|好$|是的|はい|お願い",
    opening=True,
)
OBJECTION = Cue(
    r"(?:no|nope|nah|wrong|non|nein|não|нет|아니)(?=[,.!:]| [-—]| (?:don|do not|i|we|it|that|the|just|not|remove"
    r"|revert)|$)"
    r"|stop|that'?s (?:wrong|not)",
    "不对|不是|不用|違う|いいえ",
    opening=True,
)
GO_ON = Cue(
    r"continue|resume|go on|keep going|carry on|proceed|try again|retry|next|weiter|continua|continúa|продолжай",
    "继续|続け|계속",
    opening=True,
)
ORDER = Cue(
    r"(?:(?:ok|now|next|then|please|also|can you),? ){0,2}(?:add|fix|write|create|implement|build|refactor|rename"
    r"|remove|delete|update|upgrade|migrate|move|make|change|speed|explain|document|investigate|run) \w+",
    opening=True,
)
POINTS_BACK = Cue(
    r"it|them|these|those|this|that|above|the rest|all|both|again|too|also|instead|findings"
    r"|you (?:listed|found|suggested|proposed|mentioned)",
    "这些|这个|上面|以上|全部|それ|これ|上記",
)
LEANS = Cue(
    r"(?:(?:ok|oh|ah+|hm+|well|wait)\W+)?(?:but|and|or|so|then|because|this|that|it|these|those|i(?! (?:want|need))"
    r"|i'(?:ve|m)|mais|et|donc|aber|und|pero|entonces|mas|но|а|и)",
    r"\.\.\.|但|那|这|所以|还有|でも|それ|그럼|근데",
    opening=True,
)
TAKES_A_LIST = Cue(
    r"them|these|those|the rest|all|both|everything|findings|(?:skip|except|but not|fix|do) #?\d{1,2}|alle|tous"
    r"|todos|все",
    "这些|全部|所有|都|すべて|모두",
)
# In the name of a slash command: it rounds off the present work.
FINISHING = Cue(r"tests?|commit|push|pr|review|lint|fix|check|verify|simplify|continue|resume")
ASIDE = Cue(r"unrelated|separate(?:ly)?|different (?:topic|issue|thing)|by the way|btw", "另外")
EXCEPTS = Cue(r"skip|except|but not|ignore|sauf|außer|excepto|кроме", "除了|以外")
PASSES = Cue(r"you decide|up to you|next|skip|done|continue|not sure|don'?t know", opening=True)
COMPLAINT = Cue(
    r"still|same (?:error|issue|problem)|(?:did|does|is)(?:n'?t| not) (?:work|working|fix|fixed|help)|not working"
    r"|undid|reverted (?:it|your|that)|you broke|no change|nope|that'?s not it|immer noch|toujours pas|sigue"
    r"|todavía|ainda|всё ещё|все еще",
    "还是|仍然|依然|没有解决|まだ|直って(?:い)?ない|여전히|아직",
)
SAID_BEFORE = Cue(
    r"i (?:already |just )?(?:told you|said|asked you)|i (?:already|just) (?:told|asked)|(?:second|third|last) time"
    r"|how many times|ya te dije|já disse|déjà dit|schon gesagt|я же (?:сказал|говорил|просил)а?",
    "说过|言った|말했",
)
# Marks text in which the lack of a cue means something.
ENGLISH = Cue(
    r"the|you|your|this|that|it|and|should|what|with|please|now|is|are|to|of|for|we|more|some|then|them|how|can|not"
    r"|from|be|up|out|my|but|just|again|next|about|into|have|there"
)

# What the agent says.
UNDERSTOOD = Cue(
    r"understood|noted|got it|will do|i'll (?:remember|keep|avoid|use|never|always)|i won't|verstanden|alles klar"
    r"|entendido|de acuerdo|compris|d'accord|понял|принято",
    "明白|好的|收到|了解|承知|わかりました|分かりました|알겠",
)
NARRATION = Cue(
    r"(?:(?:now|next|first|ok|okay|good|great|perfect|excellent|so|and|then|but|finally)[!,.]? ){0,2}"
    r"(?:let me|let's|i'll|i will|i'm going to|i'm now|i'm \w+ing|i need to|i should|now i|i (?:now )?(?:have"
    r"|understand|see))"
    r"|now (?!the|it|th[ia]|all|you|every)[a-z]+|voy a|vou|je vais|ich werde",
    "让我|我来|我将|我先|接下来|现在我",
    opening=True,
)
COURTESY = Cue(
    r"you're (?:absolutely )?right|(?:(?:this is|that's) an? )?(?:good|great|excellent|important"
    r"|fair) (?:\w+ )?(?:question|point|catch|idea|call)|sorry|i apologi[sz]e"
    r"|let me know|if you(?:'d)? (?:want|like|need)|want me to|would you like|feel free|here(?:'s| is| are)",
    "如果你|如需|需要我",
    opening=True,
)
_DIAGNOSING = (
    r"root cause|caused by|culprit|turns out|(?:the|real|actual|main) (?:problem|issue|bug|reason|cause) (?:is"
    r"|was|here)"
    r"|(?:problem|issue|cause|bug):|that's the (?:bug|cause|problem|issue)"
    r"|found (?:it|the (?:issue|problem|bug|cause))|la causa|la cause|ursache|причина"
)
ROOT_CAUSE = Cue(r"root cause|la causa raíz|grundursache", "根因|根本原因")
DIAGNOSIS = Cue(_DIAGNOSING, "原因|根因|원인")
CAUSE = Cue(
    rf"{_DIAGNOSING}|the fix|rule[sd] out|that's why|because|porque|parce que|weil|потому что",
    "原因|因为|导致|理由|원인|때문",
)
CHOICE = Cue(
    r"decided|chose|opted|going with|go with|settled on|instead|rather than|entschieden|decidí|decidi|décidé|решил",
    "决定|改为|決定|にしました|결정",
)
DEED = Cue(
    r"(?:(?:so|now|ok|okay),? )?(?:(?:i|we)(?:'ll|'ve|'m| will| (?!need)\w+ed| chose| went| kept| made)|let me|let's"
    r"|us(?:e|ed|ing)|switch(?:ed|ing)?|go(?:ing)?|kept|keeping|the (?:fix|solution|approach|plan)|decided|instead of"
    r"|rather than)",
    opening=True,
)
HEDGE = Cue(
    r"likely|probably|presumably|maybe|might|may (?:be|have)|perhaps|could|seems|suspect|hypothesis|theory"
    r"|would be|appears"
    r"|options?|alternatively|if|vielleicht|quizás|peut-être",
    "可能|也许|かもしれ",
)
LEFT_OPEN = Cue(
    r"remain(?:s|ing)?|pending|to[- ]?dos?(?=:)|not yet|uncommitted|not (?:been )?(?:committed|pushed|run|tested|done)"
    r"|follow-ups?|deferred|still (?:needs?|to|open|missing|fail\w*)|left to|next steps?|next up|could(?:n't| not)"
    r"|unable to|i did(?:n't| not)|pendientes?|pendentes?|reste|noch offen|осталось",
    "下一步|尚未|待办|剩余|还需|残り|未完|남은",
)
LATER = Cue(r"after|afterwards|later|then|next|future|eventually|follow-?ups?|deferred", "之后|以后")
DONE = Cue(r"done|completed|none|no (?:\w+ ){0,2}(?:pending|remaining|tasks)", r"✅|✓|\[x\]|已完成|完了")
IN_VAIN = Cue(
    r"(?:did|does)(?:n't| not) (?:work|help)|none worked|all failed|rejected|ruled? out|workaround", r"`[a-z_]{4,40}="
)
SECOND_THOUGHTS = Cue(
    r"actually|wait|still (?:fail\w*|broken|not|the same)|wrong|mistaken|did(?:n't| not) (?:work|help|fix)", "不对|仍然"
)
CHECKED = Cue(r"tests? (?:\w+ )?pass\w*|\d+ passed", "测试.{0,80}通过")
CONFIRMED = Cue(r"confirmed|verified")
NOT_MINE = Cue(r"pre-?existing|unrelated|not (?:from|caused by|related to) (?:my|our)")
NEEDED = Cue(r"needs?|to fix|must|should")
OFFER = Cue(r"if you(?:'d)? (?:want|like)|i can also|ready to \w+ .* (?:when|if)\w*", "如果你|如需", opening=True)
SETBACK = Cue(
    r"fail(?:s|ed|ing|ures?)?|broken|cannot|can't|blocked|rejected|reverted|missing|however|note|caveat|fehler|ошибка",
    "失败|失敗|실패",
)
