"""How lessons are learned, approved, removed and kept within their limits."""

from datetime import datetime

from ctxwatchd.errors import UserError
from ctxwatchd.memory.incidents import key_of, stamp
from ctxwatchd.memory.records import Category, Lesson, Memory
from ctxwatchd.memory.render import render_patterns
from ctxwatchd.session.corrections import repeated_corrections
from ctxwatchd.session.state import Session
from ctxwatchd.session.stuck.episodes import Fix
from ctxwatchd.session.view import View
from ctxwatchd.text.clean import clip, digest, one_line
from ctxwatchd.text.markdown import code

MAX_LESSONS = 20
MAX_BYTES = 2_000  # of the document, which is read at the start of every session
MAX_TEXT_CHARS = 300
MAX_PLACE_CHARS = 100
_MAX_KEYS = 500  # far more than the live sessions of a project can hold
_ID_CHARS = 6
_REMEDY_CHARS = 100


def id_of(text: str) -> str:
    return digest(text.casefold().rstrip(".!"))[:_ID_CHARS]


def learn(memory: Memory, session: Session, view: View, now: datetime) -> None:
    time = stamp("", now)
    for fix in session.detectors.fixes:
        place = fix.place.removeprefix(f"{view.project}/")
        place = place if len(place) <= MAX_PLACE_CHARS else ""
        lesson = Lesson(id_of(fix.signature), _text_of(fix), "gotchas", "fix", False, time, place=place)
        _count(memory, lesson, key_of(view.id, "lesson", fix.signature, fix.line, fix.time))
    for correction in repeated_corrections(session):
        text = clip(one_line(correction.text), MAX_TEXT_CHARS)
        # A scripted run's prompts may come from anywhere, so they do not count as the user's word.
        approved = correction.insisted and correction.lasting and not view.headless
        lesson = Lesson(id_of(text), text, "conventions", "correction", approved, time)
        _count(memory, lesson, digest(f"{view.id} {lesson.id} {approved}"))


def _text_of(fix: Fix) -> str:
    """As short as it can be said: all lessons share 2 KB."""
    error = fix.error.partition(" ")[2] if fix.place and fix.error.startswith(fix.place) else fix.error
    remedy = fix.remedy if len(fix.remedy) <= _REMEDY_CHARS else fix.remedy.partition(" and running ")[0]
    return (
        f"{code(clip(fix.action or fix.call, 40))} failed with “{clip(error or fix.error, 90)}”; passed after {remedy}"
    )


def _count(memory: Memory, new: Lesson, occasion: str) -> None:
    if occasion in memory.counted or new.id in memory.removed:
        return
    memory.counted = [*memory.counted[1 - _MAX_KEYS :], occasion]
    old = next((lesson for lesson in memory.lessons if lesson.id == new.id), None)
    if old is None:
        memory.lessons.append(new)
        return
    old.uses, old.used = old.uses + 1, new.used
    if not old.approved:  # what the user approved never changes behind their back
        old.text, old.place, old.approved = new.text, new.place, new.approved


def add(memory: Memory, text: str, category: Category | None, place: str, now: datetime) -> Lesson:
    """The user's own lesson. Said again, it counts as a use, and takes the category and place that are given."""
    lesson = next((lesson for lesson in memory.lessons if lesson.id == id_of(text)), None)
    if lesson is None:
        lesson = Lesson(id_of(text), text, "conventions", "remember", True, "", uses=0)
        memory.lessons.append(lesson)
    lesson.category, lesson.place = category or lesson.category, place or lesson.place
    lesson.approved, lesson.uses, lesson.used = True, lesson.uses + 1, stamp("", now)
    memory.removed = [removed for removed in memory.removed if removed != lesson.id]
    return lesson


def _find(memory: Memory, given: str) -> Lesson:
    found = [lesson for lesson in memory.lessons if given and lesson.id.startswith(given)]
    if len(found) != 1:
        problem = "several lessons have an id that starts with" if found else "no lesson has the id"
        raise UserError(f"{problem} {given!r}; `ctxwatchd remember --list` shows them")
    return found[0]


def approve(memory: Memory, given: str) -> Lesson:
    lesson = _find(memory, given)
    lesson.approved = True
    return lesson


def remove(memory: Memory, given: str) -> Lesson:
    lesson = _find(memory, given)
    memory.lessons.remove(lesson)
    memory.removed = [*memory.removed[1 - _MAX_KEYS :], lesson.id]
    return lesson


def trim(memory: Memory, keep: Lesson | None = None) -> list[Lesson]:
    """Takes out the least used until the rest fit. What the user said or approved goes last."""
    archived = []
    while len(memory.lessons) > MAX_LESSONS or len(render_patterns(memory.lessons).encode()) > MAX_BYTES:
        least = min(memory.lessons, key=lambda lesson: (lesson is keep, lesson.approved, lesson.uses, lesson.used))
        memory.lessons.remove(least)
        archived.append(least)
    return archived
