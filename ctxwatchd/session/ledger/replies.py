"""What the agent said during the present task, and the readings of it that a note needs."""

import re
from collections.abc import Callable
from itertools import pairwise

from msgspec import Struct, field

from ctxwatchd.session.ledger import cues
from ctxwatchd.text.sentences import GAP, Sentence, join, length, sentences, shorten, without_code
from ctxwatchd.text.terms import subject_of, words_and_names

_MAX_BYTES = 20_000
_TRIMMED_BYTES = 14_000  # trimming well below the limit keeps it rare
_MAX_REPLY_CHARS = 5_000
_OLD_REPLY_CHARS = 1_200
_ALWAYS_KEPT = 4  # the newest
_REMARK_LENGTH = 250
_LAST_REMARKS = 3
_FULL_TERMS = 6  # with no more, a commentary only says how things are going
_MIN_CONTENT = 4  # words, with a name from code counting as two; "Found it." says nothing alone
_BLOCK = re.compile(r"\n\n(?![-*+|\s]|\d)")  # a list stays with the line that introduces it
# Ticks, crosses and warning signs stay, as they say whether something worked.
_DECORATION = re.compile("[\U0001f300-\U0001faff\u2b05-\u2b07\u2b50\u26a1\u2699\u2728]\ufe0f? ?")


class KeptReply(Struct, array_like=True):
    text: str
    step: int
    line: int
    closing: bool = True  # no call has followed it
    calls: int = 0  # made after it, up to the next reply
    edits: int = 0


class Replies(Struct):
    kept: list[KeptReply] = field(default_factory=list)
    size: int = 0

    def add(self, reply: KeptReply) -> None:
        reply.text = _ends(reply.text, _MAX_REPLY_CHARS)
        self.kept.append(reply)
        self.size += length(reply.text)
        if self.size > _MAX_BYTES:
            self._trim()

    def since(self, step: int) -> list[KeptReply]:
        return [reply for reply in self.kept if reply.step >= step]

    def keep(self, replies: list[KeptReply]) -> None:
        self.kept, self.size = replies, sum(length(reply.text) for reply in replies)

    def _trim(self) -> None:
        """Old commentary goes before old reports and root causes do."""
        old = self.kept[:-_ALWAYS_KEPT]
        for reply in old:
            reply.text = _ends(reply.text, _OLD_REPLY_CHARS)
        self.keep(self.kept)
        gone = set()
        for reply in sorted(old, key=lambda reply: reply.closing or cues.ROOT_CAUSE(reply.text)):
            if self.size <= _TRIMMED_BYTES:
                break
            self.size -= length(reply.text)
            gone.add(reply.step)
        self.kept = [reply for reply in self.kept if reply.step not in gone]


def parsed(text: str) -> list[Sentence]:
    return sentences(text if text.isascii() else _DECORATION.sub("", text))


def has_content(text: str) -> bool:
    if text.count(" ") > 3 * _MIN_CONTENT:  # most sentences, which saves splitting them
        return True
    words, names = words_and_names(text)
    return len(words) + 2 * len(names) >= _MIN_CONTENT


def is_statement(part: Sentence) -> bool:
    """Whether it tells something, as a question, an announcement, a courtesy or a bare heading does not."""
    if part.asks or part.introduces or part.text == GAP or cues.COURTESY(part.text):
        return False
    return has_content(part.text) and (not cues.NARRATION(part.text) or cues.CAUSE(part.text))


def gist(text: str, limit: int, is_said: Callable[[str], bool] = lambda _: False, *, options: bool = True) -> str:
    """A report in brief: its verdict, then its causes and what it leaves open, then as much of its start as fits."""
    parts = parsed(text)
    worded = [index for index, part in enumerate(parts) if _is_worth_quoting(part, parts) and not is_said(part.text)]
    worded = [index for index in worded if options or not _is_numbered(parts[index], parts)]
    telling = [index for index in worded if _tells(parts[index], parts)]
    chosen: set[int] = set()
    for wanted in ([*worded[:1], *telling], worded):
        for index in wanted:
            needed = {index, *_leads(parts[index], parts)} - chosen
            if (cost := sum(len(parts[one].text) + 2 for one in needed)) <= limit:
                chosen, limit = chosen | needed, limit - cost
            elif not chosen:
                return shorten(parts[index].text, limit)
            elif wanted is worded:  # to go on with whatever is short would make a string of fragments
                break
    return run_on(parts, sorted(chosen)) if any(has_content(parts[index].text) for index in chosen) else ""


def findings(text: str, limit: int, is_said: Callable[[str], bool]) -> str:
    """What a commentary has found out. Its last sentence announces the next call, and a guess is no finding."""
    parts = parsed(text)
    found = [index for index, part in enumerate(parts) if _is_a_finding(part) and not is_said(part.text)]
    if found and found[-1] == len(parts) - 1 and not (parts[-1].listed or _has_news(parts[-1].text)):
        found.pop()
    leads = (lead for index in found for lead in _leads(parts[index], parts))
    kept = {*found, *leads}
    # Without the announcement before it, a list of what the agent will do reads as done.
    kept |= {index - 1 for index in kept if index and parts[index].introduces and cues.NARRATION(parts[index - 1].text)}
    told = run_on(parts, sorted(kept))
    words, names = words_and_names(told)
    limit *= 3 if sum(parts[index].starts_item for index in found) > 2 else 1  # a list is often the work to be done
    return shorten(told, limit) if _has_news(told) or len(words) + 2 * len(names) > _FULL_TERMS else ""


def diagnosis(text: str, limit: int) -> str:
    parts = parsed(text) if cues.DIAGNOSIS(text) else []
    for index, part in enumerate(parts):
        if cues.DIAGNOSIS(part.text) and not (part.asks or cues.HEDGE(part.text)):
            # "Found it." and "The problem is:" say it in what follows.
            following = [at for at in range(index, min(index + 4, len(parts))) if is_statement(parts[at])]
            return shorten(run_on(parts, following[:2]), limit)
    return ""


def final_report(told: list[KeptReply]) -> str:
    """An agent that jobs keep waking ends its turn many times, and a last short remark does not replace its report."""
    closing = [reply.text for reply in told if reply.closing]
    full = [text for text in closing[-_LAST_REMARKS:-1] if length(text) > _REMARK_LENGTH >= length(closing[-1])]
    return "\n\n".join([*full[-1:], *closing[-1:]])


def run_on(parts: list[Sentence], chosen: list[int]) -> str:
    """The sentences in one line, with … where some are left out."""
    if not chosen:
        return ""
    text = parts[chosen[0]].text
    for before, index in pairwise(chosen):
        follows = before in (index - 1, parts[index].lead)
        text = join(text, parts[index].text) if follows else f"{text} … {parts[index].text}"
    cuts_a_list = sum(part.listed for part in parts[chosen[-1] : chosen[-1] + 2]) == 2
    return text.removesuffix(":") + " …" * cuts_a_list


def left_open(text: str, *, lists_only: bool = False) -> list[str]:
    """Work that a reply lists as still to do, however short its items, and sentences that say what is not done."""
    parts, found = parsed(text), []
    for part in parts:
        leads = [parts[index].text for index in _leads(part, parts)]
        if part.listed and part.text.startswith("[ ] "):
            found.append(part.text[4:])
        elif part.starts_item and leads and _is_left(leads[0]) and not _is_offered(part, parts):
            found += [] if part.text.startswith(("[x]", "✅", "✓")) else [part.text.removesuffix(":")]
        elif not (lists_only or part.listed or part.introduces or part.asks) and _is_left(part.text):
            found += [] if cues.COURTESY(part.text) or cues.NARRATION(part.text) else [part.text]
    return found


def steps(text: str) -> list[str]:
    """The numbered list in which a commentary announces what the agent will do."""
    parts = parsed(text)
    items = [part for part in parts if part.starts_item and part.text[0].isdigit()]
    lead = parts[items[0].lead].text if len(items) > 1 and items[0].lead >= 0 else ""
    return [part.text.removesuffix(":") for part in items] if cues.NARRATION(lead) or cues.NEEDED(lead) else []


def listed(text: str) -> list[str]:
    """The items of a reply's lists and tables, each as its first sentence. Where most are numbered, only those."""
    items = [part.text.removesuffix(":") for part in parsed(text) if part.starts_item]
    numbered = [item for item in items if item[0].isdigit()]
    return numbered if 2 * len(numbered) > len(items) else items


def points(text: str, limit: int) -> list[str]:
    """A list's items, each with those nested in it, and the sentences outside lists."""
    found: list[str] = []
    for part in parsed(text):
        if part.listed and not part.starts_item and found:
            found[-1] = join(found[-1], part.text) if len(found[-1]) < limit else found[-1]
        elif part.listed or not part.introduces:
            found.append(part.text)
    return [shorten(point, limit) for point in found if has_content(point)]


def intention(text: str, limit: int) -> str:
    """How a commentary ends, which is what the agent is about to do. That holds in any language."""
    parts = [part.text for part in parsed(text) if not part.listed and part.text != GAP][-3:]
    announcing = [index for index, part in enumerate(parts) if cues.NARRATION(part) and not cues.CAUSE(part)]
    end = announcing[-1] + 1 if announcing else len(parts)
    meant = parts[max(end - 1, 0) : end]
    # "Let me read each one" needs the sentence before it.
    before = parts[end - 2] if end > 1 else ":"
    is_apart = before.endswith(":") or cues.DIAGNOSIS(before)
    if not is_apart and len(subject_of(meant[0])) < _MIN_CONTENT and len(before + meant[0]) < limit:
        meant.insert(0, before)
    return shorten(" ".join(meant).removesuffix(":"), limit)


def choices(text: str) -> list[str]:
    """Sentences in which the agent makes a choice. "It reads the cache instead of the file" only describes."""
    if not cues.CHOICE(text):
        return []
    stated = (part.text for part in parsed(text) if not (part.asks or part.introduces or part.listed))
    return [one for one in stated if cues.CHOICE(one) and cues.DEED(one) and has_content(one) and not cues.HEDGE(one)]


def _leads(part: Sentence, parts: list[Sentence]) -> list[int]:
    """The sentences without which this one misleads, nearest first."""
    return [part.lead, *_leads(parts[part.lead], parts)] if part.lead >= 0 else []


def _is_left(text: str) -> bool:
    return cues.LEFT_OPEN(text) and not cues.DEALT_WITH(text)


def _is_numbered(part: Sentence, parts: list[Sentence]) -> bool:
    return any(one.listed and one.text[0].isdigit() for one in (part, *(parts[index] for index in _leads(part, parts))))


def _is_a_finding(part: Sentence) -> bool:
    """What the agent says must be done, it has done by now, or it is its last intention."""
    is_a_guess = cues.HEDGE(part.text) and not cues.CONFIRMED(part.text)
    return (
        is_statement(part)
        and " | " not in part.text
        and not (is_a_guess or (cues.NEEDED(part.text) and not part.listed))
    )


def _has_news(text: str) -> bool:
    return cues.CAUSE(text) or cues.CHECKED(text) or cues.SETBACK(text)


def _is_worth_quoting(part: Sentence, parts: list[Sentence]) -> bool:
    """A short item belongs to its list, and "Done, pushed." is a verdict. A table's row is nothing without its head."""
    if " | " in part.text or _is_offered(part, parts):
        return False
    is_short = not (part.asks or part.introduces or part.text == GAP or cues.COURTESY(part.text))
    return is_statement(part) or (
        is_short and (part.listed or (part is parts[0] and " " in part.text and not cues.NARRATION(part.text)))
    )


def _tells(part: Sentence, parts: list[Sentence]) -> bool:
    lead = "".join(parts[index].text for index in _leads(part, parts)[:1] if parts[index].introduces)
    if cues.HEDGE(f"{part.text} {lead}"):
        return False
    if any(cue(text) for cue in (cues.CAUSE, cues.LEFT_OPEN, cues.CHECKED) for text in (part.text, lead)):
        return True
    return not part.listed and (cues.CHOICE(part.text) or cues.SETBACK(part.text))


def _is_offered(part: Sentence, parts: list[Sentence]) -> bool:
    leads = (parts[index].text for index in _leads(part, parts) if parts[index].introduces)
    return any(cues.HEDGE(lead) or "optional" in lead.lower() for lead in leads)


def _ends(text: str, limit: int) -> str:
    """A long reply has its verdict at the start, and what is left to do at the end."""
    if len(text) <= limit or len(text := without_code(text)) <= limit:
        return text
    head, tail = text[: limit * 2 // 3], text[-(limit // 3 - 4) :]
    # List items whose introduction is cut off would seem to belong to the head.
    ending = _BLOCK.split(tail, maxsplit=1)[1:] or [tail.partition("\n")[2]]
    return (head.rpartition("\n")[0] or shorten(head, len(head) - 1)) + f"\n{GAP}\n{ending[0]}"
