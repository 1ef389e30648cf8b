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
# "Resume uploads after a crash" and "Next, upgrade Django" are requests.
GO_ON = Cue(
    r"(?:(?:ok|okay|please|now|just) )?(?:continue|go on|keep going|carry on|proceed|try again|weiter|continua"
    r"|continúa|продолжай|(?:resume|retry|next)(?=\W*$| (?:please|now|it|from|where|work\w*|one\W*$|step|task)\b))",
    "请?继续|続け|계속",
    opening=True,
)
ONE_ACTION = Cue(r"(?:(?:just|ok|yes|please|now),? )?(?:commit|push|merge|run|stage)", opening=True)
SMALL_TALK = Cue(
    r"thanks?|thank you|bye|good ?night|brb|lunch|be back|back in|tomorrow|wait|hold on|one (?:sec|moment)|danke"
    r"|tschüss|gracias|hasta \w+|obrigad[oa]|até \w+|merci|спасибо|пока|подожди",
    "谢谢|辛苦|再见|明天|晚安|等一?下|稍等|ありがとう|お疲れ|待って|감사|고마|수고|잠깐",
)
TELLS_NEWS = Cue(
    r"i(?:'ve|'m| \w+ed| did| just| have| am| was)|(?:it|that|this)(?:'s| is| was| works)|done", opening=True
)
LACK = Cue(
    r"(?:did|do|ca|can|will|wo)(?:n'?t| ?not) (?!think|need|have|want|know|understand|like|really)\w+|no results"
    r"|nothing (?:happen|show)\w*"
)
TROUBLE = Cue(
    r"fail\w*|\w*errors?|\w*exception|crash\w*|broken|breaks|bugs?|hangs?|down|not working|(?:does|is)(?:n'?t| not)"
    r"|[45]\d\d|fehler|falla|falha|erro|erreur|ошибк\w+|падает",
    "报错|错误|失败|无法|不了|崩溃|不显示|断了|エラー|落ち|失敗|오류|에러|실패",
)
ORDER = Cue(
    r"(?:(?:ok|now|next|then|please|also|can you),? ){0,2}(?:add|fix|write|create|implement|build|refactor|rename"
    r"|remove|delete|update|upgrade|migrate|move|make|change|speed|explain|document|investigate|run) \w+",
    opening=True,
)
CHANGE_OF_MIND = Cue(
    r"actually|instead|on second thought|changed my mind|scratch that|switch (?:back )?to", "改用|改成"
)
PLEASE = Cue(r"please(?=\W*$)")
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
    r"(?<!'s )(?<!i )(?<!we )(?<!should )still(?! (?:need|want|have to|to do|works?\b|pass|good|fine|ok|like"
    r"|should|would|could|think))"
    r"|(?:it|that)'s still|i still (?:get|see|have (?!to)|can|do)\w*"
    r"|same (?:error|issue|problem|thing|result)|(?:did|does|is)(?:n'?t| not) (?:work|working|fix|fixed|help)"
    r"|not working|undid|reverted (?:it|your|that)|you broke|no (?:change|difference|luck|effect)|persists?|nope"
    r"|that'?s not it|immer noch|funktioniert nicht|toujours pas|marche pas|sigue (?:sin|\w+ndo|igual|roto)"
    r"|todavía no|no funciona|mismo error|ainda (?:não|está|dá)|não funcion\w+|mesmo erro|вс[её] ещ[её]"
    r"|не (?:помогло|работает)|та же ошибка",
    "(?:还是|仍然|依然).{0,6}(?:不|没|错|失败|无法|一样|有问题)|没有解决|不行|[一同]样的?(?:错|问题)"
    "|まだ.{0,12}(?:ない|ません|エラー)|直って(?:い)?ない|同じエラー|여전히|아직.{0,8}[안에오]|같은 (?:에러|오류)",
)
PRAISE = Cue(
    r"(?:great|perfect|nice|good|thanks|(?:that|it) work(?:s|ed)|works|perfecto|genial)(?=[.,!])", opening=True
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
    r"understood|noted|got it|will do|verstanden|alles klar|entendido|de acuerdo|compris|d'accord|понял|принято",
    "明白|好的|收到|了解|承知|わかりました|分かりました|알겠",
)
PROMISE = Cue(r"i'll (?:remember|keep|avoid|use|never|always|stick|leave|only)|i won't|from now on|going forward")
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
    r"(?<!nothing )(?<!none )(?<!no )remain(?:s|ing)?(?! (?:unchanged|untouched|intact|the same|green|valid|as))"
    r"|(?<!no )pending|to[- ]?dos?(?=:)|not yet|(?:haven't|have not) .{0,80}yet|uncommitted"
    r"|not (?:been )?(?:committed|pushed|run|tested|done)|what's left|outstanding(?=:| \w+:)"
    r"|follow-ups?|deferred|still (?:needs?|to|open|missing|fail\w*)|left to|next steps?|next up|could(?:n't| not)"
    r"|unable to|i did(?:n't| not)|pendientes?|pendentes?|reste|noch offen|осталось|nächste schritte|falta por hacer"
    r"|próximos pass?os|prochaines étapes|следующие шаги",
    "下一步|尚未|待办|剩余|还需|残り|未完|次のステップ|남은|다음 단계",
)
DEALT_WITH = Cue(
    r"(?:i(?:'ve| have)? )?(?:also )?(?:fixed|resolved|addressed|removed|finished|completed|migrated|updated|handled)"
    r"(?! .{0,200}\b(?:but|however)\b)|(?:all|no) (?:the )?remaining",
    opening=True,
)
LATER = Cue(r"after|afterwards|later|then|next|future|eventually|follow-?ups?|deferred", "之后|以后")
DONE = Cue(r"done|completed|none|no (?:\w+ ){0,2}(?:pending|remaining|tasks)", r"✅|✓|\[x\]|已完成|完了")
IN_VAIN = Cue(
    r"(?:did|does)(?:n't| not) (?:work|help)|none worked|all failed|rejected|ruled? out|workaround", r"`[a-z_]{4,40}="
)
SECOND_THOUGHTS = Cue(
    r"actually|wait|still (?:fail\w*|broken|not|the same)|wrong|mistaken|did(?:n't| not) (?:work|help|fix)"
    r"|does(?:n't| not) hold|on second thought|scratch that",
    "不对|仍然|[判弄搞]断?错了",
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
