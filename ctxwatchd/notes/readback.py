"""Reads one of our own notes back, of this release or an earlier one, so that notes carry on and never nest."""

import re
from typing import Literal, TypeAlias

from msgspec import Struct, field

from ctxwatchd.notes.sections import (
    ACCOUNT_LABEL,
    ALL_DONE,
    ANSWERING,
    CARRY_ON,
    EARLIER_TODOS,
    PASTED,
    REFUSING,
    SUBJECT,
    TITLE,
    Section,
    Topic,
)

Occasion: TypeAlias = Literal["request", "aside", "interruption", "refusal", "answer"]

_HEADINGS = {section.value: section for section in Section}
_USER = re.compile(r"- User(, [a-z ,]{1,50}+)?:(?: (.++))?")
_OWN_LABEL = re.compile(
    r"(?:(?:Earlier note|Earlier task list|Summary|Agent)(?:, [a-z\d ,]{1,60}+)?:(?: |$)|\[[ >]\] )?"
)
_ACCOUNT = re.compile(rf"^- {ACCOUNT_LABEL}([\d-]{{10}} [\d:]{{5}}): (.++)", re.MULTILINE)
_FOLDER = re.compile(r"^- Session: .*? in `(/[^`\n]*+)`", re.MULTILINE)
# Release 8245ddd named only the transcript, whose name holds the id.
_ID = re.compile(
    r"(?m)^- Session id: `([^`\n]{1,120})`|^- [^\n]{0,60}transcript: `[^`\n]*?([\da-f-]{36})[\w./]{0,20}`$"
)
_CUT = re.compile(r"\((?:(\d{1,6}) more items?,|the rest is) at (line \d{1,9} of session [\w.-]{1,120})\)")
_TODOS = ("- [ ] ", "- [>] ", f"- {EARLIER_TODOS}")
_OUR_WORDS = (CARRY_ON, "Background from ctxwatchd")
_OUR_COMMENTS = ("ctxwatchd", "prettier-ignore-", "markdownlint-disable-file")
_PASSING = (
    "- Last calls: ",
    "- The turn stopped after: ",
    "- Read lately: ",
    "- Task list: ",
    "- The turn ended on an error: ",
)  # of no use a session later
_FIRST_REQUEST = ", at the start"  # release 8245ddd put the session's first request under Current Task


class Said(Struct):
    text: str
    occasion: Occasion = "request"
    context: str = ""
    pasted: str = ""
    cut_items: int = 0
    rest_at: str = ""  # the line and the session in which it stands whole


class Handover(Struct):
    said: list[Said] = field(default_factory=list)  # in the present task, in order
    rules: list[tuple[Said, bool]] = field(default_factory=list)  # each with whether it outlasts the task
    earlier: list[str] = field(default_factory=list)  # a line for each earlier task
    passages: dict[Topic, str] = field(default_factory=dict)  # the rest, a line for each item
    title: str = ""
    session: str = ""  # its id
    is_open: bool = True  # its work was not finished
    own_words: str = ""  # what the user typed around the note


def read_handover(prompt: str) -> Handover | None:
    before, title, rest = prompt.partition(TITLE)
    if not title or f"\n## {Section.TASK}\n" not in rest:
        return None
    session = found[1] or found[2] if (found := _ID.search(rest)) else ""
    # In the next note, "the transcript" would be another.
    items, after = _items(rest.replace(" of the transcript)", f" of session {session})") if session else rest)
    words = "\n".join(line for line in f"{before}\n{after}".split("\n") if not _is_ours(line))
    handover = Handover(own_words=words.partition(TITLE)[0].strip(), session=session, is_open=ALL_DONE not in rest)
    for section, first, below in items:
        user = _USER.fullmatch(first)
        if section == Section.EARLIER or (user and user[1] == _FIRST_REQUEST):
            handover.earlier.append(first[2:].replace(_FIRST_REQUEST, "", 1))
        elif section == Section.TASK and first.startswith(f"- {SUBJECT}"):
            handover.title = first[2:].removeprefix(SUBJECT)
        elif user and section != Section.PROGRESS:
            _take_words(handover, section, user[1] or "", _said(user[2] or "", below))
        elif section.topic and not first.startswith(_PASSING):
            label = _OWN_LABEL.match(first, 2)
            # Our own advice is worked out afresh.
            if label and (section != Section.NEXT or label[0]):
                lines = [first[label.end() :], *(line.lstrip().removeprefix("- ") for line in below)]
                topic = "todos" if first.startswith(_TODOS) else section.topic
                handover.passages[topic] = "\n".join([handover.passages.get(topic, ""), *lines])
    return handover


def _is_ours(line: str) -> bool:
    return line.startswith(_OUR_WORDS) or ("<!" in line and any(word in line for word in _OUR_COMMENTS))


def _items(note: str) -> tuple[list[tuple[Section, str, list[str]]], str]:
    """Each list item with its section and the lines below it, and the text that follows the note."""
    items: list[tuple[Section, str, list[str]]] = []
    section, lines = None, note.split("\n")
    for number, line in enumerate(lines):
        if line.startswith("## "):
            section = _HEADINGS.get(line[3:])
        elif section and line.startswith("- "):
            items.append((section, line, []))
        elif section and items and line.lstrip().startswith("- "):
            items[-1][2].append(line)
        elif section == Section.NEXT and line.strip():
            return items, "\n".join(lines[number:])
    return items, ""


def _said(text: str, below: list[str]) -> Said:
    said = Said(text)
    for line in below:
        part = line.lstrip().removeprefix("- ")
        if part.startswith((ANSWERING, REFUSING)):
            said.context = part.partition(": ")[2]
            said.occasion = "refusal" if part.startswith(REFUSING) else said.occasion
        elif cut := _CUT.fullmatch(part):
            said.cut_items, said.rest_at = int(cut[1] or 0), cut[2]
        elif part.startswith(PASTED):
            said.pasted = part.removeprefix(PASTED)
        else:
            said.text += f"\n- {part}"
    return said


def _take_words(handover: Handover, section: Section, remark: str, said: Said) -> None:
    if section in (Section.INSTRUCTIONS, Section.DROPPED):
        handover.rules.append((said, remark != ", for this task"))
    elif remark == ", also" and handover.said:
        handover.said[-1].text += f" {said.text}"
    elif section == Section.DECISIONS:
        handover.said.append(Said(said.text, "answer"))
    else:
        # Release 8245ddd quoted the start of a long last message under Current Task too.
        same = [
            one for one in handover.said if section == Section.QUESTION and said.text.startswith(one.text.rstrip(" …"))
        ]
        handover.said = [*(one for one in handover.said if one not in same), said]


def accounts_in(note: str) -> list[tuple[str, str]]:
    """The time and text of each account that a note shows."""
    return _ACCOUNT.findall(note)


def task_in(note: str) -> str:
    said = _USER.findall(note.partition(f"\n## {Section.TASK}\n")[2].partition("\n## ")[0])
    return said[-1][1] if said else ""


def folder_in(note: str) -> str:
    return found[1] if (found := _FOLDER.search(note)) else ""
