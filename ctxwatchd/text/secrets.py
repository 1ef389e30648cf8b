"""Finds credentials in text and blanks them. Patterns miss things, which is why `privacy.store_text` can be off.

All stored text passes through here, so no pattern scans all of it. A rule is tried only at one of its anchors,
and the providers' shapes only on long words. Repeats are bounded or possessive, which keeps the whole linear.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ctxwatchd.text.randomness import random_words_near_cues

REDACTED = "[redacted]"

# Keys that their issuers mark with a prefix.
SHAPES = {
    "OpenAI, Anthropic and alike": r"sk-[\w-]{16,}+",
    "Stripe, Groq": r"(?:[sr]k_(?:live|test)|gsk)_[A-Za-z0-9]{12,}+",
    "GitHub": r"(?:gh[pousr]|github_pat)_\w{20,}+",
    "AWS": r"A[KS]IA[A-Z0-9]{16}\b",
    "Google": r"(?:AIza|ya29\.|GOCSPX-)[\w-]{20,}+",
    "Slack": r"(?:xox[a-z]|xapp)-[\w-]{10,}+",
    "registries": r"(?:npm_|hf_)[A-Za-z0-9]{30,}+|pypi-[\w-]{40,}+",
    "other providers": r"(?:glpat-|xai-|whsec_|dop_v1_|shpat_|lin_api_|sbp_|AGE-SECRET-KEY-)[\w-]{20,}+",
    "SendGrid": r"SG\.[\w-]{16,}+\.[\w-]{16,}+",
    "JWT": r"eyJ[\w-]{6,}+\.[\w-]{6,}+(?:\.[\w-]*+)?",
}
# Matched against a word. A key opens it, or follows a dot or an escaped newline.
_SHAPED = re.compile(rf"(?:(?<![\w-])|(?<=\\)n|(?:[\w-]*+\.)+?)(?P<secret>{'|'.join(SHAPES.values())})", re.ASCII)
_SHORTEST_SHAPE = "w" * 15
_WORDS = bytes(ord("w" if chr(code).isalnum() or chr(code) in "_.-" else " ") for code in range(256))

_VALUE = r"""(?P<secret>[bfr]?"[^"\n]{1,400}+"|[bfr]?'[^'\n]{1,400}+'|`[^`\s]{1,400}+`|["']?[^\s"'`]++)"""
# The rest of a name, what closes it in JSON, code or Markdown, perhaps a type, and the operator.
_ASSIGNED = (
    r"""[\w-]{0,30}+\\?["'`]?\]?\*{0,2}(?:: ?(?:str|string|bytes)(?= ?=))?"""
    rf"[ \t]{{0,24}}+(?:=>|:=|=|:(?!:))(?:\*\*(?= ))?[ \t]{{0,24}}+\\?{_VALUE}"
)
_KEY_KINDS = ("api", "access", "private", "account", "auth", "signing", "encryption", "master", "license")
_AFTER_KEY_KIND = "|".join(f"(?<={kind}key)|(?<={kind}[_-]key)" for kind in _KEY_KINDS)

# What stands where a secret would, in code and in docs.
_PLACEHOLDER = re.compile(
    r"""\$[{(]|\$[A-Z_]+$|[<{\[(=\s,]|\*+$|%(?:\w{1,40}%|[sd(])
      | [A-Za-z_][\w.]{0,80}(?:[(\[]|::)|[A-Z][a-z]{1,20}<\w{1,40}>
      | (?:process\.env|os\.environ|self|this|config|settings|args)\.
      | (?i:str|string|bytes|int|bool|true|false|null|nil|none|undefined|required|optional|password)[,;)|]?$
      | (?:Uint8Array|[ui](?:8|32|64)|Bytes32)[,;)|]?$""",
    re.VERBOSE,
)
_MIXED = re.compile(r"(?=\S{8})(?=[^\s\d]{0,200}+\d)(?=[^\sA-Za-z]{0,200}+[A-Za-z])(?![./~]|\d?>|\w{1,8}://)")
_FILE_NAME = re.compile(r"\.[a-z]{1,5}(?::\d{1,5})?[\"'`,.)]{0,2}$")
_PLAIN_NAME = re.compile(r"[A-Za-z_.]{1,60}[,;:)]?|\d{1,12}[,;)]?")


def _is_literal(value: str) -> bool:
    bare = value.strip("\"'`\\")
    return bool(bare) and not _PLACEHOLDER.match(bare)


def _is_key_like(value: str) -> bool:
    """`token = lexer.peek` is code; `token = "hunter two"` and `token=9f8e7d6c` are not."""
    return _is_literal(value) and len(value) >= 6 and not _PLAIN_NAME.fullmatch(value)


def _is_not_prose(value: str) -> bool:
    return _is_literal(value) and not value.rstrip(".,;:!?)*").replace("-", "").isalpha()


def _is_mixed(value: str) -> bool:
    """With no operator to go by, a value must hold letters and digits, and be no file's name."""
    return _is_literal(value) and bool(_MIXED.match(value)) and not _FILE_NAME.search(value[-12:])


class Rule(NamedTuple):
    name: str
    anchors: tuple[str, ...]  # in lower case
    pattern: re.Pattern[str]  # matches from an anchor on; its group `secret` is blanked
    applies: Callable[[str], bool]


def _rule(name: str, anchors: str, pattern: str, applies: Callable[[str], bool] = _is_literal) -> Rule:
    return Rule(name, tuple(anchors.split("|")), re.compile(pattern, re.IGNORECASE), applies)


RULES = (
    _rule(
        "private key",
        "-----begin",
        r"(?s)(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z0-9 ]{0,50}-----|\Z))",
    ),
    _rule("webhook", "://", r"://(?:hooks\.slack\.com/services|[\w.]{1,30}+/api/webhooks)/(?P<secret>[\w/-]{16,}+)"),
    _rule("URL password", "://", r"://[^\s:/@]{0,100}+:(?!\d{1,5}/)(?P<secret>\S{1,200}?)@(?![^\s/]{0,200}@)"),
    _rule("URL token", "://", r"://(?P<secret>[\w-]{24,200}+)@"),
    _rule("URL signature", "key|sig", r"(?:(?<=[?&])(?:key|sig)|signature)=(?P<secret>[\w%+/=-]{16,}+)"),
    _rule(
        "authorization header",
        "authorization",
        r"""authorization["']?[:=] ?["']?(?>(?:(?:bearer|basic|token|bot) )?)(?P<secret>[\w.~+/=-]{8,}+)""",
    ),
    _rule("bearer", "bearer ", r"bearer (?P<secret>[\w.~+/=-]{12,}+)", _is_not_prose),
    _rule("cookie header", "cookie:", r"""cookie: ?[\w-]{1,60}+=(?P<secret>[^\n"']++)"""),
    _rule(
        "assigned password",
        "pass|pwd",
        rf"(?:(?<!no)pass(?:word|wd|phrase)|(?<=\w[_.-])(?:pass(?![a-z])|pwd)"
        rf"|(?<=;)pwd|(?<![a-z])pass(?==)){_ASSIGNED}",
    ),
    _rule(
        "assigned key",
        "secret|token|key|credential",
        rf"(?:secret|token(?!s|iz)|credential|key(?:{_AFTER_KEY_KIND})){_ASSIGNED}",
        _is_key_like,
    ),
    _rule("environment variable", "secret|token|key", rf"(?-i:(?:(?<=_)KEY|SECRET|TOKEN)(?:_[A-Z]{{1,12}})?)={_VALUE}"),
    _rule(
        "flag",
        "--",
        rf"--[a-z-]{{0,20}}(?:password|token|secret|api-key)[ \t](?!-){_VALUE}",
    ),
    _rule("curl user", "curl ", r"""(?s)curl.{0,300}?\s(?:-u|--user) ?["']?[^\s:]{1,80}+:(?P<secret>[^\s"']++)"""),
    _rule(
        "short password flag",
        "mysql|mariadb|pass| login |redis-cli|mongosh",
        rf"(?-i:(?:mysql|mariadb)[^\n|;&]{{0,120}}? -p|(?<=ssh)pass -p ?"
        rf"|(?: login|mongosh)[^\n|;&]{{0,120}}? -p |redis-cli[^\n|;&]{{0,120}}? -a ){_VALUE}",
    ),
    _rule(
        "said in prose",
        "pass|secret|token|key",
        r"(?:password|passphrase|secret|token|(?<=api )key)(?: for [\w@.-]{1,40}+)?"
        rf" (?:is:?|to) `?(?=\S{{6}}){_VALUE}",
        _is_not_prose,
    ),
    _rule(
        "argument",
        "pass|secret|token|key",
        # setPassword("x"), <password>x, SQL's PASSWORD 'x', and `config set name x`.
        r"(?:password|secret|(?-i:Token|TOKEN)|(?<=_)(?:key|token))(?:\((?=[\"'])|>| (?!-))"
        + _VALUE.replace("`]++", "`<]++"),
        _is_mixed,
    ),
    _rule("SQL", "identified by", rf"identified by {_VALUE}"),
    _rule(
        "piped",
        "echo ",
        rf"echo (?:-n )?{_VALUE} ?\|[^\n|]{{0,80}}?"
        r"(?:-stdin|with-token|(?-i:sudo -S)|secrets? (?:set|put|create)|env add)",
    ),
    _rule(
        "secret store",
        "secret",
        rf"secrets? (?:set|put) [^\n|;&]{{0,80}}?(?:--body|-b|<<<) ?{_VALUE}",
    ),
    _rule(
        "key with a space",
        "key",
        rf"(?:(?<=api )|(?<=access )|(?<=secret ))key(?: provided)?(?::| =) ?`?{_VALUE}",
        _is_key_like,
    ),
)
_BY_ANCHOR = {anchor: [rule for rule in RULES if anchor in rule.anchors] for rule in RULES for anchor in rule.anchors}


def redact(text: str) -> str:
    plain = text.encode("ascii", "replace")  # a byte for each character, so positions carry over
    lowered, words = plain.lower().decode(), plain.translate(_WORDS).decode()
    spans = []
    if _SHORTEST_SHAPE in words:
        spans = _shaped(text, words) + random_words_near_cues(text, lowered, words)
    for anchor in _BY_ANCHOR:
        if anchor in lowered:
            spans += _anchored(text, lowered, anchor)
    return _blanked(text, spans) if spans else text


def _shaped(text: str, words: str) -> list[tuple[int, int]]:
    spans, end = [], 0
    while (start := words.find(_SHORTEST_SHAPE, end)) >= 0:
        end = words.find(" ", start) % (len(words) + 1)
        while match := _SHAPED.match(text, start, end):
            spans.append(match.span("secret"))
            start = match.end()
    return spans


def _anchored(text: str, lowered: str, anchor: str) -> Iterator[tuple[int, int]]:
    positions, found = [], -1
    while (found := lowered.find(anchor, found + 1)) >= 0:
        positions.append(found)
    for rule in _BY_ANCHOR[anchor]:
        done = 0
        for position in positions:
            if position >= done and (match := rule.pattern.match(text, position)):
                done = match.end()
                if rule.applies(match["secret"]):
                    yield match.span("secret")


def _blanked(text: str, spans: list[tuple[int, int]]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += text[done:start], REDACTED
        done = max(done, end)
    return "".join(pieces) + text[done:]
