"""Finds the names and words that announce a secret, and says how strongly each does."""

import re
from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache

from msgspec import Struct

from ctxwatchd.text.secrets.values import Look, Value, is_public

_CACHED_NAMES = 1_024
_NAME_CHARS = 120


class Kind(IntEnum):
    """In rising order of strength."""

    HINT = 1  # `key` alone, or a name that only holds a label, such as `token_cache`
    ACCOUNT = 2  # a name and a password may follow: `login`, `credentials`
    DOUBTFUL = 3  # may mean a secret, and as often does not: `pass`, `pin`, `SOME_KEY`
    KEY = 4  # a secret, a token or an API key, which is seldom a word
    PASSWORD = 5  # its value can be any word


_STRONG = frozenset((Kind.KEY, Kind.PASSWORD))

# Of a name: its kind, whether it is English, and whether the word before it could change its kind.
_Meaning = tuple[Kind | None, bool, bool]
_NO_MEANING: _Meaning = None, True, False


class Label(Struct, frozen=True, gc=False):
    kind: Kind
    name: str
    start: int
    end: int
    is_english: bool
    is_strong: bool

    def admits(self, value: Value, look: Look) -> bool:
        """A weak label does not make a secret of what is nearly always an id or a name."""
        word = value.text
        if self.is_strong:
            return True
        if is_public(word) or (look <= Look.HEX and ("-" in word or "_" in word)):
            return False
        is_argument = self.name == "login" and value.start == self.end + 1  # `wandb login KEY`
        may_be_a_key = len(word) == 40 and (is_argument or "key" in self.name.lower())
        return may_be_a_key or not _COMMIT.fullmatch(word)


def _words(text: str) -> frozenset[str]:
    return frozenset(word.replace("~", " ") for word in text.split())


# These count inside a longer word too, as in PGPASSWORD and Datenbankkennwort.
_PASSWORDS = tuple(_words("password passwd passphrase passcode passwort passord kennwort wachtwoord salasana"))
_PASSWORD_WORDS = _words("pw pwd psk mnemonic senha contrasena haslo heslo parola lozinka losenord adgangskode")
_PASSWORD_PHRASES = _words(
    "identified~by to-securestring seed~phrase recovery~phrase de~passe palavra-passe kata~sandi mat~khau"
)
_SHORT_WORDS = _words("pass pin mdp clave salt")
_KEY_WORDS = _words("authorization bearer cookie hmac jeton secreto chave chiave klucz sleutel")
_ACCOUNT_WORDS = _words(
    "auth jwt bcrypt cookies cred creds credentials login passwords secrets zugangsdaten credenciales"
)
_ACCOUNT_PHRASES = _words("log~in ctl~add_user connect( connection(")
_SESSION_COOKIES = _words("sid= sessionid= session=")
ABROAD = {
    Kind.PASSWORD: _words(
        """contraseña lösenord hasło hasła jelszó şifre parolă mật~khẩu парол κωδικός סיסמ كلمة~المرور كلمة~السر
        رمز~عبور گذرواژه पासवर्ड รหัสผ่าน 密码 密碼 口令 パスワード 暗証番号 비밀번호 비번 암호 패스워드"""
    ),
    Kind.KEY: _words(
        "schlüssel clé ключ токен секрет 密钥 秘钥 私钥 密鑰 金鑰 令牌 トークン キー 鍵 シークレット 토큰 키"
    ),
}
_ENGLISH = re.compile(
    "pass(?!wort|ord|e)|pw|psk|mnemonic|phrase|secret(?!o)|token|key|auth|bearer|cookie|hmac|identified"
)

# What stands before `key` or `pass` decides what it means.
_SECRET_KEYS = _words(
    """api access private priv secret account auth signing sign encryption encrypt master license licence app
    application client consumer service subscription shared preshared admin deploy jwt aes crypto role write"""
)
_OPEN_KEYS = _words("public pub publishable idempotency cache hash dedup dedupe")  # random, and no secret
_OTHER_KEYS = _words(
    """sort sorting primary foreign partition range unique index lookup group grouping order row column object s3
    storage map dict routing shard composite natural join query translation message config setting state context meta
    metadata field id item node parent project issue short hot prefix lock redis bucket file data name label tag type
    event filter search page cursor host gpg"""
)
_OTHER_PASSES = _words(
    """test tests check checks all they ci build builds suite specs to will should must can not still now both that
    first second third last final next single one two multi render forward backward low high band by num n did is"""
)
_OTHER_TOKENS = _words(
    "unexpected max min num next page continuation cancellation cancel eos bos pad unk sep stop start end design"
)
_QUALIFIERS = _SECRET_KEYS | _OPEN_KEYS | _OTHER_PASSES | _OTHER_TOKENS
_JOINED_PASSWORD = re.compile(
    "(?:db|pg|my|new|store|key|ssh|user|admin|root|smtp|mail|ftp|sql|master|require|wifi|bind|app|vnc)(?:pass|pwd?)"
)
# What follows a label in a name either leaves it a label, or makes it a fact about the secret.
_SAME = _words(
    """value val str string raw plain plaintext text b64 base base64 hex prod production dev staging stage test local
    live old new default confirm confirmation again admin root data phrase code"""
)
_ABOUT = _words(
    """file path dir url uri endpoint name names id ids arn ref len length size count limit type field label policy
    regex pattern min max ttl expiry expires at timeout header prefix env var stdin required enabled usage rate error
    prompt hint mode format version algorithm command cmd fingerprint"""
)
_ABOUT_BEFORE = _words("forgot show hide has existing")

_NAME_AFTER = re.compile(rf"[\w-]{{0,{_NAME_CHARS}}}+", re.ASCII)
_WORD = re.compile(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\d++")
_COMMIT = re.compile(r"[\da-f]{7,23}|[\da-f]{40}")
_ASCII = bytes(range(128))
_OTHER_ENDINGS = r"(?:e[ds]|ing|gs?|or|ored|entic[a-z]++|izer?|pair|board|word(?<=keyword)s?)\b"  # passed, mapping
_STOPS = "jz=kwbhpcl"  # every stem has one of these; the rarest come first


def _finder(stems: Iterable[str]) -> re.Pattern[str]:
    """A search that stops only at a few letters is twice as quick as one that stops at each stem's first."""
    tails = defaultdict(list)
    for stem in sorted(stems):
        rarest = next(letter for letter in _STOPS if letter in stem)
        split = stem.index(rarest) + 1
        head, tail = re.escape(stem[:split]), re.escape(stem[split:])
        tails[rarest].append(f"{tail}(?<={head}{tail})")
    stems_found = "|".join(f"{re.escape(letter)}(?:{'|'.join(rest)})" for letter, rest in tails.items())
    return re.compile(f"(?:{stems_found})(?!{_OTHER_ENDINGS})")


_PHRASES = (
    dict.fromkeys(_PASSWORD_PHRASES, Kind.PASSWORD)
    | dict.fromkeys(_ACCOUNT_PHRASES, Kind.ACCOUNT)
    | dict.fromkeys(_SESSION_COOKIES, Kind.HINT)
)
_ROOTS = ("pass", "pw", "secret", "token", "key", "auth", "cred")
_VOCABULARY = {*_PASSWORDS, *_PASSWORD_WORDS, *_SHORT_WORDS, *_KEY_WORDS, *_ACCOUNT_WORDS}
STEMS = {*_ROOTS, *_PHRASES, *(word for word in _VOCABULARY if not any(root in word for root in _ROOTS))}
_STEM = _finder(STEMS)
_PHRASE_ENDS = tuple(_PHRASES)
_PHRASE_TIPS = frozenset(phrase[-3:] for phrase in _PHRASES)
_KIND_ABROAD = {word: kind for kind, words in ABROAD.items() for word in words}
_LABEL_ABROAD = re.compile(rf"({'|'.join(sorted(_KIND_ABROAD))})[а-яa-zה]{{0,3}}")
_SIGN_ABROAD = re.compile(f"[{''.join(max(word) + max(word).upper() for word in sorted(_KIND_ABROAD))}]")


def labels_in(text: str, lowered: str, words: bytes) -> list[Label]:
    """`lowered` is the text in ASCII lower case, and `words` has a space for each character that is in no word."""
    labels: list[Label] = []
    done = 0
    stem = _STEM.search(lowered)
    while stem:
        at = stem.end()
        stem = _STEM.search(lowered, at)
        if lowered[at - 3 : at] in _PHRASE_TIPS and lowered.endswith(_PHRASE_ENDS, 0, at):
            labels += _phrase(text, lowered, at)
        elif at > done:
            start = words.rfind(b" ", done, at) + 1 or done
            done = rest.end() if (rest := _NAME_AFTER.match(text, at)) else at
            meaning = _meaning(name := text[start:done], "") if done - start <= _NAME_CHARS else _NO_MEANING
            if meaning[0] and (label := _named(text, name, start, meaning)):
                labels.append(label)
    # Most text beyond ASCII holds only dashes, arrows and emoji, and no letter of these words.
    if not text.isascii() and _SIGN_ABROAD.search(text.encode("utf-8", "replace").translate(None, _ASCII).decode()):
        for word in _LABEL_ABROAD.finditer(text.replace("İ", "i").lower()):  # the one capital that grows when lowered
            labels.append(Label(_KIND_ABROAD[word[1]], word[0], *word.span(), False, True))
    return labels


def _phrase(text: str, lowered: str, end: int) -> list[Label]:
    phrase = next(phrase for phrase in _PHRASES if lowered.endswith(phrase, 0, end))
    start = end - len(phrase)
    if phrase[-1] in "(=":
        end -= 1
    elif text[end : end + 1].isalpha() or (phrase.startswith(("de", "log")) and text[start - 1 : start].isalpha()):
        return []
    kind = _PHRASES[phrase]
    return [Label(kind, text[start:end], start, end, _ENGLISH.search(phrase) is not None, kind in _STRONG)]


def _named(text: str, name: str, start: int, meaning: _Meaning) -> Label | None:
    if "-" in name and name[:2].isupper() and text.endswith("${", 0, start):  # `${NAME-default}`
        meaning = _meaning(name := name.partition("-")[0], "")
    kind, is_english, is_alone = meaning
    if is_alone and text[start - 1 : start] == " ":
        before = text[max(0, start - 16) : start - 1].rpartition(" ")[2].rpartition("\n")[2].lstrip("*`\"'(").lower()
        kind = _meaning(name, before)[0] if before in _QUALIFIERS else kind
    return Label(kind, name, start, start + len(name), is_english, kind in _STRONG) if kind else None


@lru_cache(_CACHED_NAMES)
def _meaning(name: str, word_before: str) -> _Meaning:
    words = [word.lower() for word in _WORD.findall(name)]
    for index in reversed(range(len(words))):
        word = words[index]
        kind = _kind_of(word, words[index - 1] if index else word_before, name, is_joined=index > 0)
        if kind is None:
            continue
        if index and words[index - 1] in _ABOUT_BEFORE:
            break
        tail = [word for word in words[index + 1 :] if word not in _SAME and not word.isdigit()]
        if tail and tail[-1] in _ABOUT:
            break
        if tail:
            kind = Kind.DOUBTFUL if kind is Kind.PASSWORD or (kind is Kind.KEY and name.isupper()) else Kind.HINT
            kind = None if word in _SHORT_WORDS else kind
        return kind, _ENGLISH.search(word) is not None, len(words) == 1 and word in ("key", "pass", "token")
    return _NO_MEANING


def _kind_of(word: str, before: str, name: str, *, is_joined: bool) -> Kind | None:
    if word == "key":
        return _kind_of_key(before, name)
    if word == "passe":
        return Kind.PASSWORD if before == "de" else None
    if word == "pass" and before in _OTHER_PASSES:
        return Kind.DOUBTFUL if is_joined and name.isupper() else None
    if word == "pass" and is_joined:
        return Kind.PASSWORD
    if word in _SHORT_WORDS or (word == "pwd" and not is_joined):
        return Kind.DOUBTFUL
    if word.endswith(_PASSWORDS) or word in _PASSWORD_WORDS or _JOINED_PASSWORD.fullmatch(word):
        return None if before in ("1", "no") or word.startswith("no") else Kind.PASSWORD  # 1Password, NOPASSWD
    is_key = word in _KEY_WORDS or (word.endswith("key") and word[:-3] in _SECRET_KEYS)
    if is_key or word.endswith(("secret", "token", "credential")):
        return None if word == "token" and before in _OTHER_TOKENS else Kind.KEY
    return Kind.ACCOUNT if word in _ACCOUNT_WORDS else Kind.HINT if word in ("keys", "tokens") else None


def _kind_of_key(before: str, name: str) -> Kind | None:
    if before in _SECRET_KEYS:
        return Kind.KEY
    if before in _OPEN_KEYS:
        return None
    return Kind.DOUBTFUL if name.isupper() and "_" in name and before not in _OTHER_KEYS else Kind.HINT


def holds_label(name: str) -> bool:
    """Whether a name in code, such as `new_password`, speaks of a secret."""
    return any(root in name.lower() for root in _ROOTS)
