"""Reads a sentence of the user's as a rule: whether it binds, for how long, and whether it ends an earlier one.

A bug report says "never" and "always" too. So an order is known by its place and its verb, and not by such a word.
"""

import re
from functools import cache, lru_cache
from typing import Literal, TypeAlias

from ctxwatchd.session.ledger import cues
from ctxwatchd.session.ledger.cues import Cue
from ctxwatchd.session.ledger.messages import Message
from ctxwatchd.text.sentences import is_question, length
from ctxwatchd.text.terms import share_in, terms

Reach: TypeAlias = Literal["lasting", "task"]

TERSE_LENGTH = 30

_CACHED_SENTENCES = 128  # the kept rules are asked about again and again
_RAMBLING_CHARS = 220  # a longer sentence reasons aloud, and holds cues by chance
_SAME_POINT = 0.6  # of a sentence's terms, found in the other
_FEW_WORDS = 6  # in so short a sentence, every word counts

# The start of a clause, where a bare verb is an order.
_ORDER = (
    r"(?:^|[,;:(] ?|[-–—] |(?:and|but|also|please|pls|just|so|then|no|ok|oh|yeah|yes|hey|wait|well|actually|dude|ugh"
    r"|omf?g|wtf|ffs|i said|i told you) )"
)
_NO_ORDER = (
    r"(?! (?:know|think|understand|see|worry|care|get|have|like|remember|mind|forget|work|seem|want|need|really"
    r"|the|an?)\b)"
)
_VERB = r"[^\W\d]{2,30}+(?<![^su]s)(?<![^eb]ed)"  # in its base form
_BAN = (
    rf"{_ORDER}(?:never|do not|don'?t|avoid|stop \w+ing|(?:can|could) (?:we|you) not|let'?s not"
    rf"|under no circumstances(?: should you)?){_NO_ORDER} "
)
# The commonest orders to an agent in Spanish, Portuguese and German.
_IMPERATIVE = (
    r"(?:us[ae]s?|toques|cambies|hagas|modifiques|borres|elimines|subas|agregues|añadas|instales|escrib[ae]s?|ejecut[ae]s?"
    r"|haz|faça|altere|mexa|modifique|apague|adicione|instale|escreva|rode|execute"
    r"|verwende|benutze|nutze|schreibe?|mache?|ändere|committe|pushe|führe|lösche)"
)
_RUSSIAN_ORDER = r"\w{1,20}(?:[аяу]й|иши|ить|ушь)(?:те)?"
_BANS = Cue(
    rf"{_BAN}(?:{_VERB}|(?<=avoid )\w+|(?<=ing )\w+)|(?:must|should|shall)(?: not|n'?t| never) \w+|not allowed"
    r"|no need to(?! ask| confirm| wait)|without (?!asking)\w+ing|(?:i|we) (?:don'?t|do not|never) want"
    rf"|(?:nunca|no|não) (?!use\b){_IMPERATIVE}|(?:nunca|não) use|{_IMPERATIVE} (?:\w+ )?(?:nie|niemals|keine?n?)"
    r"|^(?:bitte )?(?:nie|niemals|keine?n?) .{2,80}[^\We]en(?=\W*$)|^bitte keine?n?"
    rf"|{_ORDER}ne \w+ (?:pas|jamais)(?<!marche pas)(?<!fonctionne pas)|ne (?:doi\w+|faut) pas"
    rf"|(?:{_ORDER}|никогда )не {_RUSSIAN_ORDER}|нельзя|не (?:надо|нужно)",
    r"不要|不许|不准|禁止|[绝你]对?不能|别[用改动]|ないで(?!す)|지 ?마"
    r"|(?<=\w )nicht (?:ändern|anfassen|verwenden|committen|pushen)",
)
_LASTS = Cue(
    rf"(?:{_ORDER}|(?:must|should|shall|you) )(?:never|always){_NO_ORDER} {_VERB}|under no circumstances"
    r"|from now on|going forward|in (?:the )?future,|i(?: really| personally| always)? (?:prefer|only want)|preferably"
    r"|only (?:when|if) (?:i|asked|told)|unless (?:i|asked|told)|stick (?:to|with)|before (?:you )?(?:commit|push)\w*"
    rf"|(?:{_ORDER}|you to )(?:ask|check with)(?: me)? (?:before|first)|^remember(?: that|:|,)"
    r"|i(?:'ll| will)? (?:do|handle|run|make|commit|push|deploy)(?: [\w']+){0,4} myself"
    r"|(?:rule|directive|convention|policy|principle) (?:is|here)"
    r"|you (?:don'?t|do not|won'?t) have (?:access|permission)|you have no access"
    rf"|(?:nunca|siempre|sempre) {_IMPERATIVE}|{_IMPERATIVE} (?:\w+ )?(?:siempre|sempre|immer|nie|niemals)"
    rf"|^niemals .{{2,80}}en(?=\W*$)|{_ORDER}ne \w+ jamais|(?:utilise|fais|écris|lance) toujours"
    rf"|(?:никогда не|всегда) {_RUSSIAN_ORDER}|ab jetzt|à partir de maintenant|a partir de (?:ahora|agora)",
    "一律|禁止|务必|遵守|遵循|(?:永远|以后|今后)[都请]?(?:不要|别|用|使用|要)|每次.{0,30}(?:都要|请|必须|记得)"
    r"|(?:必ず|常に|今後|絶対).{0,60}(?:て|で|ください|下さい|こと|ように)\W*$"
    r"|(?:반드시|항상|절대|앞으로).{0,60}(?:세요|줘|해라|마|것)\W*$",
)
# These set a rule or the scene for a report.
_CUSTOM = Cue(
    r"(?:every|each) time you|whenever you|(?:after|before) (?:each|every)|we (?:never|always) \w+(?<!ed)"
    r"|^(?:we|(?:this|the|our) (?:project|repo|codebase|team)) (?:only |don'?t |do not )?uses?"
    r"|we(?:'ve| have)? (?:switched|moved|migrated) (?:from \w+ )?to",
    "始终",
)
_LANGUAGE = Cue(
    r"(?:reply|respond|answer|speak|talk)(?: to me)?(?: only)? in [a-z]+(?:ish|ese|an|ch)"
    r"|(?:respond[ae](?:me)?|respóndeme|contesta|habla|háblame|fale)(?: siempre| sempre)? e[nm] (?:español|inglés"
    r"|português|inglês)|(?:antworte|sprich)(?: \w+){0,2} (?:deutsch|englisch)|(?:réponds|parle)\S*(?: toujours)? en"
    r" (?:français|anglais)|(?:отвечай|пиши|говори)(?:те)?(?: \w+)? (?:на русском|по-русски|на английском)",
    "[用说](?:简体)?[中英]文|[中英]文(?:回答|回复)|(?:日本|英)語で(?:答|回答|返|話|お願)|(?:한국|영)어로 ?(?:대?답|말)",
)
# A choice of tool or style. It lasts if it opens the session, corrects the agent, or names what it replaces.
_USE = Cue(rf"{_ORDER}(?:only )?(?:use|follow|usa|utilise|verwende|используй) \w+", "使用")
_INSTEAD = Cue(r"instead|rather than|not|no|statt|en vez|au lieu|вместо", "而不是|代わりに")
_PICKS = Cue(
    r"(?:option|approach|plan) (?:\d|[a-d](?=\W*$| instead))|(?:first|second|third|last|other|this|that) (?:one|option"
    r"|approach|version)|the (?:former|latter)"
)
_STYLE = r"(?:comments|emojis?|mocks|docstrings|logs|prints|semicolons|dependencies|fallbacks|em.dashes)"
_NO_MORE = Cue(
    rf"no (?:more (?!issues|problems)\w+|(?:\w+ )?{_STYLE}(?! (?:are|were|appear|show))|\w+(?: \w+)?,? please)",
    opening=True,
)
_WORKFLOW = Cue(
    r"commit\w*|push\w*|merge|rebase|deploy\w*|publish|install\w*|dependenc\w+|sudo|force|prod|production|comments"
    r"|emojis?|mocks?|ask(?:ed)? (?:me|first|before)|should ask|kommentare|comentarios|коммит\w*|пуш\w*",
    "提交|推送|部署|コミット|커밋",
)
_CONSTRAINS = Cue(
    r"(?<!they )(?<!it )must|make sure|ensure|keep in mind|on purpose|i(?: would|'d)(?: \w+ly)? prefer"
    rf"|tdd(?!-)|tests? first|\w+ only(?=[.,!]|$)|{_ORDER}(?:only|keep(?! going)|leave|skip|ignore|omit) \w+",
    "必须|只能",
)
_REQUEST = Cue(r"(?:(?:ok|yes|and|also|so),? )?(?:can|could|would) (?:you|we)(?! not)", opening=True)
_SUPPOSES = Cue(r"if|when|while|maybe|perhaps", opening=True)
_IN_TURN = Cue("then use")
_EACH = Cue(r"each|every|as you go")
FOR_NOW = Cue(r"yet|for now|right now|this time|this one", "先不|暂时|まだ")
_UNTIL = Cue("until")
_PERMITS = Cue(r"you (?:can|may)|feel free|go ahead|it'?s (?:ok|fine) to|now you can", "可以")
_ONCE = Cue(r"once|this(?: one| time)?|that(?: one)?|it")
_LIFTS = Cue(
    r"(?:is|are) (?:fine|ok|okay|allowed) (?:now|again)|(?:ya|ahora) puedes|(?:já|agora) pode|darfst (?:du )?jetzt"
    r"|jetzt darfst|теперь можно|from now on,? you (?:can|may)",
    "(?:以后|现在)可以|てもいい|도 (?:돼|됩니다)",
)
# A project uses one of each.
_RIVALS = ("npm pnpm yarn bun", "pip uv poetry pipenv conda", "jest vitest mocha", "tabs spaces", "docker podman")


def reach_of(sentence: str, message: Message, *, opens_session: bool = False) -> Reach | None:
    """How long a sentence binds; None if it is no rule."""
    sentence = _marker().sub("", sentence)
    if (" " not in sentence and sentence.isascii()) or _LIFTS(sentence):
        return None
    bans, lasts = _BANS(sentence), _lasts(sentence)
    if len(sentence) > _RAMBLING_CHARS:
        return ("lasting" if lasts else "task") if bans and _banned().search(sentence.lower()) else None
    if _REQUEST(sentence):  # as in "Can you do it without touching the schema?"
        is_how = message.occasion == "aside" and _WORKFLOW(sentence) and _EACH(sentence)
        return "lasting" if lasts or is_how else "task" if bans else None
    if (is_question(sentence) and not _banned().match(sentence.lower())) or (_PICKS(sentence) and not bans):
        return None
    if lasts or (_NO_MORE(sentence) and not cues.TROUBLE(sentence)):
        return "lasting"
    constrains = (bans or _CONSTRAINS(sentence)) and not _SUPPOSES(sentence)
    if (cues.ASSENT(sentence) or _PERMITS(sentence)) and not constrains:
        return None
    corrects = message.occasion in ("interruption", "refusal", "aside")
    stands_alone = sentence == message.text and length(sentence) < TERSE_LENGTH
    if _USE(sentence) and (opens_session or corrects or stands_alone or _INSTEAD(sentence)):
        is_a_report = not sentence.isascii() and cues.TROUBLE(sentence)  # its verb shows no mood
        return None if is_a_report else "task" if message.amends_plan or _IN_TURN(sentence) else "lasting"
    if constrains:
        lasts = _WORKFLOW(sentence) and (bans or "should" in sentence) and not FOR_NOW(sentence)
        return "lasting" if lasts else "task"
    return None


@lru_cache(_CACHED_SENTENCES)
def is_constraint(sentence: str) -> bool:
    return not is_question(sentence) and (_BANS(sentence) or _lasts(sentence) or _CONSTRAINS(sentence))


def ends(rule: str, sentence: str, reach: Reach | None) -> bool:
    """Whether a later sentence restates the rule, reverses it, or lifts a ban. In doubt, both stand."""
    old, new = _point(rule), _point(sentence)
    if not (old and new) or is_question(sentence):
        return False
    if not reach:
        return _lifts(rule, sentence, old, new)
    if _LANGUAGE(rule) and _LANGUAGE(sentence):
        return True
    if _BANS(rule) != _BANS(sentence):
        return old == new or (not _BANS(rule) and _replaces(rule, sentence))
    is_restated = old <= new and share_in(new, old) >= _SAME_POINT
    return is_restated or (not _BANS(rule) and _replaces(rule, sentence))


def _lasts(sentence: str) -> bool:
    return _LASTS(sentence) or _LANGUAGE(sentence) or (_CUSTOM(sentence) and not cues.TROUBLE(sentence))


def _replaces(rule: str, sentence: str) -> bool:
    """As "use yarn" and "use black instead of ruff" end "use npm" and "use ruff"."""
    (wanted, _), (taken, dropped) = _sides(rule), _sides(sentence)
    if _USE(rule) and _USE(sentence) and dropped[:1] and dropped[0] in wanted[:2]:
        return True
    if _BANS(sentence) or len(wanted) > _FEW_WORDS // 2:  # "use npm in docs/" can stand beside "use pnpm"
        return False
    rivals = (set(names.split()) for names in _RIVALS)
    return any((old := names & {*wanted}) and (new := names & {*taken}) and old != new for names in rivals)


def _lifts(rule: str, sentence: str, old: frozenset[str], new: frozenset[str]) -> bool:
    if _LIFTS(sentence):
        return (_BANS(rule) or _NO_MORE(rule)) and 2 * share_in(old, new) >= 1
    plain = rule.lower().replace("’", "'")
    if not (banned := _banned().search(plain)) or "never" in plain:
        return False  # leave for one action does not lift "never"
    orders = re.search(rf"(?:{_ORDER}|yes,? |can |may |now |ahead and ){re.escape(banned[1])}\b", sentence.lower())
    if not orders or FOR_NOW(rule) or _UNTIL(rule):
        return bool(orders)
    rest = _point(rule[banned.end() :])
    return share_in(rest, new) >= _SAME_POINT if rest else not _ONCE(sentence)


@lru_cache(_CACHED_SENTENCES)
def _point(sentence: str) -> frozenset[str]:
    """Its terms, less the words that make it a rule. Names of tools can be short."""
    words = _modal().sub(" ", sentence.lower().replace("’", "'"))
    return frozenset((*re.findall(r"\b[a-z]{2,3}\b", words) * (len(words.split()) < _FEW_WORDS), *terms(words)))


def _sides(sentence: str) -> tuple[list[str], list[str]]:
    """The words for what it wants, and for what that stands in place of."""
    wanted, *rest = re.split(r"\b(?:instead of|rather than|not)\b", sentence.lower(), maxsplit=1)
    wanted = re.sub(r"\bfrom \w+ to\b", "", wanted)
    return re.findall(r"\w+", _modal().sub(" ", wanted)), re.findall(r"\w+", _modal().sub(" ", "".join(rest)))


@cache
def _marker() -> re.Pattern[str]:
    return re.compile(r"^(?:[-*•]|\d{1,2}[.)]) +|\*\*")


@cache
def _banned() -> re.Pattern[str]:
    return re.compile(rf"{_BAN}(\w+)")


@cache
def _modal() -> re.Pattern[str]:
    return re.compile(
        r"\b(?:never|always|do not|don'?t|avoid|must|should|not|please|use|only|instead|rather|than|from now on"
        r"|the|a|an|of|to|in|on|for|and|it|is|no|we|you|my|all|anything|nunca|hagas|uses)\b|不要|以后|永远|禁止|使?用"
    )
