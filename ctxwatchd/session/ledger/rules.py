"""The user's instructions that still bind.

A rule is a typed sentence that forbids or prescribes. It lasts if it speaks of always, of a preference or of the way
of working; otherwise it belongs to its task, and retires with it. A question, a permission and a request are no rules.
"""

import re
from functools import cache
from typing import Literal, TypeAlias

from msgspec import Struct, field

from ctxwatchd.session.ledger import cues
from ctxwatchd.session.ledger.cues import Cue
from ctxwatchd.session.ledger.messages import Message
from ctxwatchd.text.sentences import is_question, length, pieces, shorten
from ctxwatchd.text.terms import share_in, terms

Reach: TypeAlias = Literal["lasting", "task"]

_MAX_RULES = 24
_RULE_CHARS = 300
_RAMBLING_CHARS = 220  # a longer sentence reasons aloud, and holds cues by chance
_MAX_AMENDMENTS = 6
_TERSE_LENGTH = 30  # so short a rule is quoted with the sentence after it
_ACKNOWLEDGEMENT_LENGTH = 200
_OPTION_LENGTH = 60
_SAME_POINT = 0.6  # of the shorter one's terms
_SENTENCE_WORDS = 6  # with fewer, English can lack all of its commonest words too

# The start of a clause, where a bare verb is an order.
_ORDER = (
    r"(?:^|[,;:(] ?|[-–—] |(?:and|but|also|please|pls|just|so|then|no|ok|oh|yeah|yes|hey|wait|well|actually|dude|ugh"
    r"|omf?g|wtf|ffs|i said|i told you) )"
)
_NO_ORDER = (
    r"(?! (?:know|think|understand|see|worry|care|get|have|like|remember|mind|forget|work|seem|want|need|really))"
)
_BAN = rf"{_ORDER}(?:never|do not|don'?t|avoid|stop \w+ing|(?:can|could) (?:we|you) not|let'?s not){_NO_ORDER} "
_BANS = Cue(
    rf"{_BAN}\w+|(?:must|should|shall)(?: not|n'?t| never) \w+|not allowed|no need to|without \w+ing"
    r"|(?:i|we) (?:don'?t|do not|never) want|nunca|jamais|niemals|никогда|нельзя|não (?:use|faça|altere|mexa)"
    r"|no (?:uses|toques|cambies|hagas)|ne \w+ pas|не (?:надо|нужно|трогай|используй|меняй)",
    r"不要|不许|不能|不准|禁止|别用|别改|ないで|하지 마"
    r"|(?<=\w )(?:nicht|keine?n?) (?:ändern|anfassen|verwenden|committen)",
)
_LASTS = Cue(
    rf"{_ORDER}(?:never|always){_NO_ORDER} \w+|(?:must|should|shall|you|we) (?:never|always){_NO_ORDER} \w+(?<!ed)"
    r"|from now on|going forward|in (?:the )?future,|(?:every|each) time you|whenever you"
    r"|(?:after|before) (?:each|every)|before (?:you )?(?:commit|push)(?:t?ing)?|only (?:when|if) (?:i|asked|told)"
    r"|unless (?:i|asked|told)|i(?: really| personally| always)? (?:prefer|only want)|preferably|stick (?:to|with)"
    r"|(?:rule|directive|convention|policy|principle) (?:is|here)|^we (?:only |don'?t |do not )?use"
    r"|^remember(?: that|:|,)|(?:reply|respond|answer|speak|talk to me) (?:only )?in [a-z]+(?:ish|ese|an|ch)"
    r"|you (?:don'?t|do not|won'?t) have (?:access|permission)|you have no access"
    r"|nunca|siempre|sempre|jamais|niemals|ab jetzt|à partir de maintenant|никогда|всегда",
    "始终|一律|永远|以后|每次|禁止|务必|遵守|遵循|用中文|必ず|常に|今後|日本語で|반드시|항상|절대|앞으로",
)
# A choice of tool or style. It lasts if it opens the session, corrects the agent, or names what it replaces.
_USE = Cue(rf"{_ORDER}(?:only )?(?:use|follow|usa|utilise|verwende|используй) \w+", "使用")
_INSTEAD = Cue(r"instead|rather than|not|no|statt|en vez|au lieu|вместо", "而不是|代わりに")
_NO_MORE = Cue(
    r"no (?:more )?(?!need|it|th[eioa]|thanks|worries|problems|errors|changes)(?:\w+ )?\w+[^\Ws]s(?=[!.,]|$)",
    opening=True,
)
_WORKFLOW = Cue(
    r"commit\w*|push\w*|merge|rebase|deploy\w*|publish|install\w*|dependenc\w+|sudo|force|prod|production|comments"
    r"|emojis?|mocks?|ask(?:ed)? (?:me|first|before)|should ask",
    "提交|推送|部署|コミット",
)
_CONSTRAINS = Cue(
    rf"(?<!they )(?<!it )must|make sure|ensure|keep in mind|on purpose|i(?: would|'d)(?: \w+ly)? prefer"
    r"|tdd(?!-)|tests? first"
    r"|\w+ only(?=[.,!]|$)"
    rf"|{_ORDER}(?:only|keep(?! going)|leave|skip|ignore|omit) \w+",
    "必须|只能",
)
_REQUEST = Cue(r"(?:(?:ok|yes|and|also|so),? )?(?:can|could|would) (?:you|we)(?! not)", opening=True)
_SUPPOSES = Cue(r"if|when|while|maybe|perhaps", opening=True)
_IN_TURN = Cue("then use")
_EACH = Cue(r"each|every|as you go")
_FOR_NOW = Cue(r"yet|for now|right now|this time|this one|until", "先不|暂时|まだ")
_PERMITS = Cue(r"you (?:can|may)|feel free|go ahead|it'?s (?:ok|fine) to|now you can", "可以")


class Rule(Struct, array_like=True):
    text: str
    step: int  # of its message
    reach: Reach
    refusing: str = ""  # the call that it was the reason for turning down
    answering: str = ""  # the agent's offer that it declined


class Rules(Struct):
    kept: list[Rule] = field(default_factory=list)  # oldest first

    def hear(self, message: Message, *, opens_session: bool) -> None:
        if message.form == "document" or message.picks_option or not message.text:
            return
        # An answer repeats the agent's question before an arrow.
        sentences = pieces(message.text.rpartition(" → ")[2] if message.occasion == "answer" else message.text)
        found = [reach_of(sentence, message, opens_session=opens_session) for sentence in sentences]
        for index, (sentence, reach) in enumerate(zip(sentences, found, strict=True)):
            self.kept = [rule for rule in self.kept if rule.step == message.step or not _ends(rule, sentence, reach)]
            # An option that was picked is a decision. One that was typed out can be a rule.
            if reach == "lasting" or (reach and (message.occasion != "answer" or length(sentence) > _OPTION_LENGTH)):
                terse = length(sentence) < _TERSE_LENGTH and not any(found[index + 1 : index + 2])
                self._add(" ".join(sentences[index : index + 1 + terse]), message, reach)
            elif _amends(message, sentence) and index < _MAX_AMENDMENTS:
                self._add(sentence, message, "task")
        is_reason = message.occasion == "refusal" and not any(map(is_question, sentences))
        if is_reason and not self.of(message):
            self._add(message.text, message, "task")

    def of(self, message: Message) -> list[Rule]:
        return [rule for rule in self.kept if rule.step == message.step]

    def hear_reply(self, message: Message, reply: str) -> None:
        """The agent only talked about a message, so it asked for no work. That marks a rule in any language."""
        if message.asks or message.pasted or message.form != "typed" or len(message.text) > _RULE_CHARS:
            return
        if message.thin and not self.of(message):
            return
        declines = cues.OBJECTION(message.text) and not cues.COMPLAINT(message.text)
        if not (declines or (length(reply) <= _ACKNOWLEDGEMENT_LENGTH and not is_question(reply))):
            return
        if own := self.of(message):
            for rule in own:
                rule.reach = "task" if _FOR_NOW(rule.text) else "lasting"
        elif declines or (_is_foreign(message.text) and (message.occasion != "request" or cues.UNDERSTOOD(reply))):
            self._add(message.text, message, "lasting")

    def carry(self, rule: Rule) -> None:
        """A rule from an earlier note."""
        self.kept = [*self.kept[1 - _MAX_RULES :], rule]

    def retire(self, step: int) -> list[Rule]:
        """Takes out and returns those of the task that ended before `step`."""
        retired = [rule for rule in self.kept if rule.reach == "task" and rule.step < step]
        self.kept = [rule for rule in self.kept if rule not in retired]
        return retired

    def forget(self, lines: list[str]) -> None:
        """These lines have turned out to be a wrapper's."""
        wrapper = "\n".join(lines)
        self.kept = [rule for rule in self.kept if rule.text[:_TERSE_LENGTH] not in wrapper]

    def withdraw(self, step: int) -> None:
        self.kept = [rule for rule in self.kept if rule.step < step]

    def _add(self, text: str, message: Message, reach: Reach) -> None:
        rule = Rule(shorten(text.lstrip("-*• "), _RULE_CHARS), message.step, reach)
        if message.occasion == "refusal":
            rule.refusing = message.context
        elif message.occasion == "answer":
            rule.answering = shorten(message.text.rpartition(" → ")[0], _RULE_CHARS)
        elif cues.OBJECTION(text):
            rule.answering = message.context
        self.kept.append(rule)
        if len(self.kept) > _MAX_RULES:  # the first rules are often the ground rules, so the middle gives way
            self.kept.remove(min(self.kept[_MAX_RULES // 3 :], key=lambda rule: rule.reach == "lasting"))


def reach_of(sentence: str, message: Message, *, opens_session: bool = False) -> Reach | None:
    """How long a sentence binds; None if it is no rule."""
    sentence = _marker().sub("", sentence)
    if " " not in sentence and sentence.isascii():
        return None
    bans, lasts = _BANS(sentence), _LASTS(sentence)
    if len(sentence) > _RAMBLING_CHARS:
        return ("lasting" if lasts else "task") if _banned().search(sentence.lower()) else None
    if _REQUEST(sentence):  # as in "Can you do it without touching the schema?"
        is_how = message.occasion == "aside" and _WORKFLOW(sentence) and _EACH(sentence)
        return "lasting" if lasts or is_how else "task" if bans else None
    if is_question(sentence) and not _banned().match(sentence.lower()):
        return None
    if lasts or _NO_MORE(sentence):
        return "lasting"
    constrains = (bans or _CONSTRAINS(sentence)) and not _SUPPOSES(sentence)
    if (cues.ASSENT(sentence) or _PERMITS(sentence)) and not constrains:
        return None
    corrects = message.occasion in ("interruption", "refusal", "aside")
    stands_alone = sentence == message.text and length(sentence) < _TERSE_LENGTH
    if _USE(sentence) and (opens_session or corrects or stands_alone or _INSTEAD(sentence)):
        return "task" if message.amends_plan or _IN_TURN(sentence) else "lasting"
    if constrains:
        lasts = _WORKFLOW(sentence) and (bans or "should" in sentence) and not _FOR_NOW(sentence)
        return "lasting" if lasts else "task"
    return None


def is_constraint(sentence: str) -> bool:
    return not is_question(sentence) and (_BANS(sentence) or _LASTS(sentence) or _CONSTRAINS(sentence))


def _amends(message: Message, sentence: str) -> bool:
    """What the user wants otherwise in a plan binds the work that follows."""
    if not message.amends_plan or message.occasion == "answer" or message.thin or message.pasted:
        return False
    return not (is_question(sentence) or cues.ASSENT(sentence) or len(terms(sentence)) == 0)


def _ends(rule: Rule, sentence: str, reach: Reach | None) -> bool:
    """Whether a later sentence restates the rule, reverses it, or lifts a ban."""
    old, new = _point(rule.text), _point(sentence)
    if not (old and new) or is_question(sentence):
        return False
    if reach:
        same = min(share_in(old, new), share_in(new, old)) >= _SAME_POINT
        reverses = _BANS(rule.text) != _BANS(sentence) and max(share_in(old, new), share_in(new, old)) == 1
        # "Use yarn instead of npm" ends "use npm".
        replaced = _point("".join(_replacing().split(sentence.lower(), maxsplit=1)[1:]))
        replaces = _USE(rule.text) and _USE(sentence) and bool(replaced) and replaced[0] in old[:2]
        return same or reverses or replaces
    if not (banned := _banned().search(rule.text.lower().replace("’", "'"))) or "never" in rule.text.lower():
        return False  # leave for one action does not lift "never"
    orders = re.search(rf"(?:{_ORDER}|yes,? |can |may |now |ahead and ){re.escape(banned[1])}\b", sentence.lower())
    rest = _point(rule.text[banned.end() :])
    return bool(orders) and (
        not rest or _FOR_NOW(rule.text) or _PERMITS(sentence) or share_in(rest, new) >= _SAME_POINT
    )


def _point(sentence: str) -> list[str]:
    """Its terms, less the words that make it a rule. Names of tools can be short."""
    plain = _modal().sub(" ", sentence.lower().replace("’", "'"))
    return [*dict.fromkeys([*re.findall(r"\b[a-z]{2,3}\b", plain) * (len(plain.split()) < 6), *terms(plain)])]


def _is_foreign(text: str) -> bool:
    """Whether it is a sentence, and not an English one."""
    accented = not text.isascii() and any(letter > "z" and letter.isalpha() for letter in text)
    return (accented or len(text.split()) >= _SENTENCE_WORDS) and text[0] != "/" and not cues.ENGLISH(text)


@cache
def _marker() -> re.Pattern[str]:
    return re.compile(r"^(?:[-*•]|\d{1,2}[.)]) +|\*\*")


@cache
def _replacing() -> re.Pattern[str]:
    return re.compile(r"\b(?:instead of|rather than|not)\b")


@cache
def _banned() -> re.Pattern[str]:
    return re.compile(rf"{_BAN}(\w+)")


@cache
def _modal() -> re.Pattern[str]:
    return re.compile(
        r"\b(?:never|always|do not|don'?t|avoid|must|should|not|please|use|only|instead|rather|than|from now on"
        r"|the|a|an|of|to|in|on|for|and|it|is|no|we|you|my|any|all)\b"
    )
