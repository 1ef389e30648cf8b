"""Secrets that are known by their place in an address or in a command line."""

import re
from collections.abc import Iterator

from ctxwatchd.text.secrets.values import Look, Span, Value, is_common_word, is_random, look_of, value_at

_LINE_CHARS = 300  # read before a flag, to find its program
_ADDRESS_CHARS = 200

_URL = re.compile(
    r"""://(?: (?::|[^\s:/]{1,100}+:(?!\d{1,5}[/?"'`,)\s]))(?P<password>\S{1,200}?)
               @(?=[\w\[$<{/])(?![^\s/]{0,200}@|[^\s@]{0,40}@[\w.-]++[:/\s])
             | (?P<token>[\w-]{20,200}+)(?::x-oauth-basic|:)?@ )""",
    re.VERBOSE,
)
_ADDRESS = re.compile(r"://[^\s\"'`<>)]{16,2000}+")
_HOOK = re.compile(r"[Hh]ook|/bot|/token|/trigger|/reset|/invite|/magic|infura\.io|alchemy\.com|hc-ping")
_SEGMENT = re.compile(r"(?<=[/:])(?<!commit/)(?<!blob/)(?<!tree/)[\w-]{16,}+(?!\.\w)")
_SIGNATURE = re.compile(r"[?&](?:[\w-]{0,20}signature|sig|key|code|appid|jwt)=([\w%+/=.-]{16,}+)", re.IGNORECASE)
# Without a scheme: Go's user:secret@tcp(host), user:secret@host:5432, and Oracle's user/secret@host.
_HOST = re.compile(r"@(?:(?P<go>(?:tcp[46]?|unix|cloudsql)?\(|/[a-z])|(?://)?[a-z\d][\w.-]{0,80}+(?P<port>:\d\d)?)")
# An account, as an email address and then its password.
_AFTER_ADDRESS = re.compile(r"""@[\w-]{1,60}+(?>(?:\.[a-z]{2,20}+){1,3})["'`]?(?: / |, ?|:(?!\d{1,5}\b))""")
_USER = re.compile(r"[A-Za-z_][\w.-]{0,40}+:")
_ORACLE_USER = re.compile(r"(?:sqlplus|expdp|impdp|rman|thin:)[^\n/]{0,40}+/")
_PGPASS = re.compile(r":[56]432:[\w*-]{1,64}+:[\w*.-]{1,64}+:(\S{1,200}+)")

# The programs for which a short flag takes a password.
_PROGRAMS = {
    "p": r"sshpass(?= $| -)|login|mongo(?:sh|dump|restore|export|import)?|cqlsh|cypher-shell|rabbitmqadmin|twine",
    "P": r"sqlcmd|bcp|[oit]sql|mosquitto_\w{3}|ipmitool|zip|unzip|ssh-keygen",
    "a": r"redis-cli|valkey-cli|redis-benchmark",
    "w": r"ldap[a-z]{3,8}|add-(?:generic|internet)-password",
    "k": r"openssl",
    "N": r"ssh-keygen",
    "b": r"secret set",
    "-body": r"secret set",
}
_ATTACHED = r"mysql[a-z]{0,8}|mariadb[a-z-]{0,8}|sshpass|7z[az]?|rar|unrar"  # -pSECRET
_PROGRAM = {flag: re.compile(rf"\b(?:{names})(?![\w-])") for flag, names in {**_PROGRAMS, "": _ATTACHED}.items()}
# The commonest of these flags are passed over at once.
_FLAG = re.compile(
    r"-(?<= -)(?<!mkdir -)(?<!push -)(?<!checkout -)"
    r"([pPuU]|(?:[awkNb]|-body|-user|-proxy-user|-auth)(?=[ =]))([ =]?)"
)
_SEPARATORS = ("| ", "&& ", "; ")
_USER_FLAG = re.compile(r" (?:-[uU]|--user(?:name)?)[ =]?\S")
_TAKES_PAIR = re.compile(r"\b(?:curl|https?|xh|wget|smbclient|rpcclient|lftp)\b")
_PAIR = re.compile(r"[^\s:%,]{0,80}+[:%,]")
_COOKIES = re.compile(r"[\w.-]{1,60}+=")
_PORTS = re.compile(r"[\d.:-]++(?:/\w++)?")

_ECHO = re.compile(r"""(?s).*\b(?:echo(?: -[ne])?|printf(?: ["']?%s(?:\\n)?["']?)?) """)
_READS_SECRET = r"-stdin|with-token|sudo -k?S|secrets? (?:set|put|create|versions)|env add|passwd|passphrase-fd|kinit"
_READER = re.compile(_READS_SECRET)
_PIPE = re.compile(rf"\|(?! ?(?:head|tail|grep|jq|sed)\b)(?=[^\n|]{{0,80}}?(?:{_READS_SECRET}))")
_HERE_STRING = re.compile("<<< ?")


def placed(text: str) -> list[Span]:
    values: list[Value | None] = []
    # A search for one character is many times quicker than one for several.
    if ":" in text and "://" in text:
        values += _in_urls(text)
    if "@" in text:
        values += (_before_host(text, host) for host in _HOST.finditer(text))
    if "-" in text and (first := _FLAG.search(text)):
        values += (_after_flag(text, flag) for flag in _FLAG.finditer(text, first.start()))
    if "|" in text and ("echo " in text or "printf " in text):
        values += _piped(text)
    if "<" in text and "<<<" in text:
        values += _here_strings(text)
    if "4" in text and ":" in text and "432:" in text:
        values += (Value(line[1], line.start(1)) for line in _PGPASS.finditer(text))
    return [value.span for value in values if value and look_of(value)] if values else []


def _in_urls(text: str) -> list[Value]:
    values = []
    for url in _URL.finditer(text) if "@" in text else ():
        part = "password" if url["password"] else "token"
        value = Value(url[part], url.start(part), '"')
        if part == "password" or look_of(value) >= Look.MIXED:
            values.append(value)
    for url in _ADDRESS.finditer(text):
        signatures = _SIGNATURE.finditer(text, *url.span()) if "=" in url[0] else ()
        values += (Value(found[1], found.start(1)) for found in signatures if _is_key(found[1]))
        if hook := _HOOK.search(url[0]):
            segments = _SEGMENT.finditer(text, url.start() + hook.end(), url.end())
            values += (Value(found[0], found.start()) for found in segments if _is_key(found[0]))
    return values


def _is_key(word: str) -> bool:
    return is_random(word) or look_of(Value(word, 0)) >= Look.HEX


def _before_host(text: str, host: re.Match[str]) -> Value | None:
    at = host.start()
    start = max(0, at - _ADDRESS_CHARS)
    before = text[start:at]
    word = before[max(before.rfind(" "), before.rfind("\n")) + 1 :]
    if "/" in word and (oracle := _ORACLE_USER.search(before)) and oracle.end() > len(before) - len(word):
        return Value(before[oracle.end() :], start + oracle.end())
    pair = _AFTER_ADDRESS.match(text, at)
    if word and pair and (value := value_at(text, pair.end())) and look_of(value) is Look.ODD:
        return value
    if "://" in word or not (user := _USER.search(word)):
        return None
    value = Value(word[user.end() :], at - len(word) + user.end(), '"')
    return value if host["go"] or look_of(value) >= (Look.MIXED if host["port"] else Look.ODD) else None


def _after_flag(text: str, flag: re.Match[str]) -> Value | None:
    letter, is_attached = flag[1], not flag[2]
    command = text[max(0, flag.start() - _LINE_CHARS) : flag.start()]
    command = command.replace("\\\n", " ").rpartition("\n")[2]
    command = command[max(map(command.rfind, _SEPARATORS)) + 1 :]
    program = _PROGRAM.get("" if is_attached and letter == "p" else letter)
    is_known = program is not None and program.search(command) is not None
    takes_pair = letter not in "pPwkN" and _TAKES_PAIR.search(command) is not None
    follows_user = letter in "pP" and _USER_FLAG.search(command) is not None
    if not (is_known or takes_pair or follows_user) or not (value := value_at(text, flag.end())):
        return None
    if takes_pair:
        name = (_COOKIES if letter == "b" else _PAIR).match(value.text)
        if (name and name.end() == len(value.text) > 16) or (text.startswith(":", value.end) and len(value.text) > 16):
            return value  # a key in place of the user's name
        return name and Value(value.text[name.end() :], value.start + name.end(), value.quote)
    if not value.quote and (value.is_flag or is_common_word(value.text)):
        return None
    return value if is_known or (look_of(value) >= Look.MIXED and not _PORTS.fullmatch(value.text)) else None


def _piped(text: str) -> Iterator[Value | None]:
    for pipe in _PIPE.finditer(text):
        start = max(0, pipe.start() - _LINE_CHARS)
        if echo := _ECHO.match(text[start : pipe.start()]):
            value = value_at(text, start + echo.end())
            yield value if value and 0 <= pipe.start() - value.end <= 3 else None


def _here_strings(text: str) -> Iterator[Value | None]:
    for arrows in _HERE_STRING.finditer(text):
        if _READER.search(text[max(0, arrows.start() - _LINE_CHARS) : arrows.start()].rpartition("\n")[2]):
            yield value_at(text, arrows.end())
