"""Reads one of our own notes back when it arrives as a prompt, so that notes carry on and never nest."""

import re
from typing import Literal, TypeAlias

from msgspec import Struct

from ctxwatchd.notes.sections import ACCOUNT_LABEL, CONTEXT_LABELS, TITLE, Section, Topic

Occasion: TypeAlias = Literal["request", "aside", "interruption", "refusal", "answer", "rule"]

_TOPICS: dict[str, Topic] = {section: section.topic for section in Section if section.topic}
_ACCOUNT = re.compile(rf"^- {ACCOUNT_LABEL}([\d-]{{10}} [\d:]{{5}}): (.++)", re.MULTILINE)
_FOLDER = re.compile(r"^- Session: .*? in `(/[^`\n]*+)`", re.MULTILINE)
_PASSING = ("- Last calls: ", "- Read lately: ", "- Task list: ")  # of no use a session later
_AFTER = "after the note"
_OCCASIONS: dict[str, Occasion] = {Section.DROPPED: "rule", Section.INSTRUCTIONS: "rule", Section.DECISIONS: "answer"}
_USER = re.compile(r"- User(, [a-z ,]{1,50}+)?: (.++)")
_OWN_LABEL = re.compile(r"- (?:(?:Earlier note|Summary|Agent)(?:, [a-z\d ]{1,30}+)?:(?: |$)|\[[ >]\] )?")
_LAST = 4
_RANKS = {", at the start": 0, ", before that": 2, ", earlier": 3, ", then": 3, ", now": 3}


class Said(Struct):
    text: str
    occasion: Occasion
    rank: int  # the note's sections are not in the order in which things were said
    context: str = ""


class Handover(Struct):
    said: list[Said]
    passages: dict[Topic, str]
    own_words: str  # what the user typed around the note


def read_handover(prompt: str) -> Handover | None:
    before, title, rest = prompt.partition(TITLE)
    if not title or f"\n## {Section.TASK}\n" not in rest:
        return None
    own, said, section, speaker = [before], list[Said](), "", ""
    lines: dict[Topic, list[str]] = {}
    for line in rest.split("\n")[1:]:
        if section == _AFTER or (section == Section.NEXT and line.strip() and not line.lstrip().startswith("- ")):
            section = _AFTER
            own.append(line)
        elif line.startswith("## ") and line[3:] in tuple(Section):
            section = line[3:]
        elif user := _USER.fullmatch(line):
            speaker, rank = "user", _LAST if section == Section.QUESTION else _RANKS.get(user[1], 1)
            if user[1] == ", also" and said:
                said[-1].text += f" {user[2]}"
            else:
                occasion = "interruption" if user[1] == ", stopping the agent" else _OCCASIONS.get(section, "request")
                said.append(Said(user[2], occasion, rank))
        elif speaker == "user" and line.startswith(CONTEXT_LABELS):
            said[-1].context = line.partition(": ")[2]
            said[-1].occasion = "refusal" if line.startswith(CONTEXT_LABELS[1]) else said[-1].occasion
        elif section in _TOPICS and line.lstrip().startswith("- "):
            speaker, label = "other", _OWN_LABEL.match(line)
            advice = section == Section.NEXT and not (label and label.end() > len("- "))  # worked out afresh
            if not advice and not line.startswith(_PASSING):
                lines.setdefault(_TOPICS[section], []).append(f"- {line[label.end() :]}" if label else line)
    if said and said[-1].rank == _LAST:
        *said, last = said
        same = [one for one in said if last.text.startswith(one.text.rstrip(" …"))]
        if not any(one.rank == _RANKS[", now"] for one in same) and last.occasion == "request":
            last.occasion = "aside"
        said = [*(one for one in said if one not in same), last]
    words = "\n".join(line for line in "\n".join(own).split("\n") if "ctxwatchd" not in line or "<!" not in line)
    passages = {topic: "\n".join(found) for topic, found in lines.items()}
    return Handover(sorted(said, key=lambda one: one.rank), passages, words.partition(TITLE)[0].strip())


def accounts_in(note: str) -> list[tuple[str, str]]:
    """The time and text of each account that a note shows."""
    return _ACCOUNT.findall(note)


def task_in(note: str) -> str:
    said = _USER.findall(note.partition(f"\n## {Section.TASK}\n")[2].partition("\n## ")[0])
    return said[-1][1] if said else ""


def folder_in(note: str) -> str:
    return found[1] if (found := _FOLDER.search(note)) else ""
