"""Finds credentials in text and blanks them.

Every pattern runs in linear time: repeats are bounded or possessive, and start only at a word's edge.
Patterns miss things, which is why `privacy.store_text` can be turned off.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

REDACTED = "[redacted]"

_EDGE = r"(?<![A-Za-z0-9_-])"
_VALUE = r"""(?P<secret>"[^"\n]{1,400}+"|'[^'\n]{1,400}+'|["']?[^\s"'`]++)"""
_PASSWORD_WORD = r"pass(?:word|wd|phrase)|(?<=[_.-])pass(?![a-z])|(?<=[a-z][_.-])pwd"
_KEY_WORD = (
    r"secret|token(?!s|iz)|credentials?"
    r"|(?:api|access|private|account|auth|signing|encryption|master|license)[_-]?key"
)

# What stands where a secret would, in code and in docs.
_PLACEHOLDER = re.compile(
    r"""\$[{(]|\$[A-Z_]+$|[<{\[(*%=]|[A-Za-z_][\w.]{0,80}[(\[]|(?:process\.env|os\.environ|self|this|config|settings|args)\.
      | (?i:str|string|bytes|int|bool|true|false|null|nil|none|undefined|required|optional|password)[,;)|]?$
      | (?:Uint8Array|[ui](?:8|32|64)|Bytes32)[,;)|]?$""",
    re.VERBOSE,
)
_PLAIN_NAME = re.compile(r"[A-Za-z_.]{1,60}[,;:)]?|\d{1,12}[,;)]?")


def _is_literal(value: str) -> bool:
    bare = value.strip("\"'\\")
    return bool(bare) and not _PLACEHOLDER.match(bare)


def _is_key_like(value: str) -> bool:
    """`token = lexer.peek` is code; `token = "hunter two"` and `token=9f8e7d6c` are not."""
    return _is_literal(value) and len(value) >= 6 and not _PLAIN_NAME.fullmatch(value)


def _is_not_prose(value: str) -> bool:
    return _is_literal(value) and not value.rstrip(".,;:!?)").replace("-", "").isalpha()


class Rule(NamedTuple):
    name: str
    hints: tuple[str, ...]  # lower case; the pattern runs only if one of them occurs
    pattern: re.Pattern[str]  # blanks the group `secret`
    applies: Callable[[str], bool] = bool


def _token(name: str, hints: tuple[str, ...], shape: str) -> Rule:
    return Rule(name, hints, re.compile(rf"(?:{_EDGE}|(?<=\\n))(?P<secret>{shape})"))


def _assigned(word: str) -> re.Pattern[str]:
    return re.compile(rf"""(?i:{word})[\w-]{{0,30}}+\\?["']?[ \t]{{0,4}}+(?:=>|:=|=|:(?!:))[ \t]{{0,4}}+\\?{_VALUE}""")


RULES = (
    Rule(
        "private key",
        ("private key",),
        re.compile(r"(?s)(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z0-9 ]{0,50}-----|\Z))"),
    ),
    _token("OpenAI, Anthropic and alike", ("sk-",), r"sk-[\w-]{16,}+"),
    _token("Stripe, Groq", ("k_",), r"(?:[sr]k_(?:live|test)|gsk)_[A-Za-z0-9]{12,}+"),
    _token("GitHub", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_"), r"(?:gh[pousr]|github_pat)_\w{20,}+"),
    _token("AWS", ("akia", "asia"), r"A[KS]IA[A-Z0-9]{16}\b"),
    _token("Google", ("aiza", "ya29.", "gocspx"), r"(?:AIza|ya29\.|GOCSPX-)[\w-]{20,}+"),
    _token("Slack", ("xox", "xapp-"), r"(?:xox[a-z]|xapp)-[\w-]{10,}+"),
    _token("registries", ("npm_", "hf_", "pypi-"), r"(?:npm_|hf_)[A-Za-z0-9]{30,}+|pypi-[\w-]{40,}+"),
    _token(
        "other providers",
        ("glpat-", "xai-", "whsec_", "dop_v1_", "shpat_", "lin_api_", "sbp_", "age-secret"),
        r"(?:glpat-|xai-|whsec_|dop_v1_|shpat_|lin_api_|sbp_|AGE-SECRET-KEY-)[\w-]{20,}+",
    ),
    _token("SendGrid", ("sg.",), r"SG\.[\w-]{16,}+\.[\w-]{16,}+"),
    _token("JWT", ("eyj",), r"eyJ[\w-]{6,}+\.[\w-]{6,}+(?:\.[\w-]*+)?"),
    Rule("webhook", ("hooks",), re.compile(r"(?:hooks\.slack\.com/services|/api/webhooks)/(?P<secret>[\w/-]{16,}+)")),
    Rule("URL password", ("://",), re.compile(r"://[^\s:/@]{0,100}+:(?P<secret>[^\s/]{1,200})@"), _is_literal),
    Rule("URL token", ("://",), re.compile(r"://(?P<secret>[\w-]{24,200}+)@")),
    Rule(
        "URL signature", ("://",), re.compile(r"(?i)[?&](?:key|sig|[\w-]{0,10}signature)=(?P<secret>[\w%+/=-]{16,}+)")
    ),
    Rule(
        "authorization header",
        ("authorization",),
        re.compile(
            r"""(?i)authorization["']?[:=] ?["']?(?:(?:bearer|basic|token|bot) )?+(?P<secret>[\w.~+/=-]{8,}+)"""
        ),
    ),
    Rule("bearer", ("bearer ",), re.compile(r"(?i)bearer (?P<secret>[\w.~+/=-]{12,}+)"), _is_not_prose),
    Rule("cookie header", ("cookie:",), re.compile(r"""(?i)cookie: ?[\w-]{1,60}+=(?P<secret>[^\n"']++)""")),
    Rule("assigned password", ("pass", "pwd"), _assigned(_PASSWORD_WORD), _is_literal),
    Rule("assigned key", ("secret", "token", "key", "credential"), _assigned(_KEY_WORD), _is_key_like),
    Rule(
        "environment variable",
        ("_key=", "secret", "token="),
        re.compile(rf"(?:_KEY|SECRET|TOKEN)(?:_[A-Z]{{1,12}})?={_VALUE}"),
        _is_literal,
    ),
    Rule(
        "flag",
        ("--",),
        re.compile(rf"--[a-z-]{{0,20}}(?:password|token|secret|api-key)[ \t](?!-){_VALUE}"),
        _is_literal,
    ),
    Rule(
        "curl user",
        ("curl",),
        re.compile(r"""\s(?:-u|--user) ?["']?[^\s:]{1,80}+:(?P<secret>[^\s"']++)"""),
        _is_literal,
    ),
    Rule(
        "short password flag",
        ("mysql", "mariadb", "sshpass", " login "),
        re.compile(
            rf"(?:(?:mysql|mariadb)[^\n|;&]{{0,120}}? -p|sshpass -p ?|docker login[^\n|;&]{{0,120}}? -p ){_VALUE}"
        ),
        _is_literal,
    ),
    Rule(
        "said in prose",
        ("password", "passphrase", "secret", "token", "key"),
        re.compile(
            rf"(?i:password|passphrase|secret|token|api key)(?: for [\w@.-]{{1,40}}+)?"
            rf" (?:is:?|to|=) `?(?=\S{{6}}){_VALUE}"
        ),
        _is_not_prose,
    ),
    Rule(
        "key with a space",
        (" key",),
        re.compile(rf"(?i:api|access|secret) (?i:key)(?: provided)?: ?`?{_VALUE}"),
        _is_key_like,
    ),
)


def redact(text: str) -> str:
    lowered = text.lower()
    for rule in RULES:
        for hint in rule.hints:
            if hint in lowered:
                text = _blank(rule, text)
                break
    return text


def _blank(rule: Rule, text: str) -> str:
    def replace(match: re.Match[str]) -> str:
        if not rule.applies(match["secret"]):
            return match[0]
        start, end = match.span("secret")
        return text[match.start() : start] + REDACTED + text[end : match.end()]

    return rule.pattern.sub(replace, text)
