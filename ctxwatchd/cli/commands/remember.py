"""`ctxwatchd remember`."""

from collections.abc import Callable
from datetime import UTC, datetime

import click

from ctxwatchd.errors import UserError
from ctxwatchd.memory import lessons
from ctxwatchd.memory.records import CATEGORIES, Category, Lesson, Memory
from ctxwatchd.memory.render import render_patterns
from ctxwatchd.memory.stored import change, peek, shared_folder
from ctxwatchd.project.copies import store_document
from ctxwatchd.reading.lookup import watched_project
from ctxwatchd.settings.load import load_settings
from ctxwatchd.storage.moves import settle
from ctxwatchd.text.clean import one_line, safe

_EXAMPLES = """\b
Examples:
  ctxwatchd remember "Money is kept in integer cents"
  ctxwatchd remember -c gotchas --at app/db.py:40 "Close the pool first"
  ctxwatchd remember --approve 3fa2c1"""


@click.command("remember", epilog=_EXAMPLES)
@click.argument("text", nargs=-1)
@click.option(
    "-c",
    "--category",
    type=click.Choice(CATEGORIES, case_sensitive=False),
    help="Its heading; conventions if not given.",
)
@click.option("--at", "place", metavar="FILE[:LINE]", default="", help="The code that it is about.")
@click.option("--list", "listing", is_flag=True, help="Print the lessons with their ids.")
@click.option("--approve", metavar="ID", help="Confirm a learned lesson, so that new sessions are given it.")
@click.option("--remove", metavar="ID", help="Delete a lesson. It is not learned again.")
def command(
    text: tuple[str, ...], category: Category | None, place: str, listing: bool, approve: str | None, remove: str | None
) -> None:
    """Keep a lesson about this project for later sessions."""
    if sum((bool(text), listing, approve is not None, remove is not None)) != 1:
        raise click.UsageError("Give exactly one of TEXT, --list, --approve and --remove.")
    if (category or place) and not text:
        raise click.UsageError("--category and --at go with TEXT.")
    project, now = watched_project(load_settings()), datetime.now(UTC)
    if listing:
        click.echo(render_patterns(peek(project).lessons), nl=False)
    elif approve is not None:
        _apply(project, "Approved", lambda memory: lessons.approve(memory, approve), now)
    elif remove is not None:
        _apply(project, "Removed", lambda memory: lessons.remove(memory, remove), now)
    else:
        said = _checked(" ".join(text), "the lesson", lessons.MAX_TEXT_CHARS)
        if not said:
            raise UserError("the lesson is empty")
        where = _checked(place.removeprefix(f"{project}/"), "--at", lessons.MAX_PLACE_CHARS)
        _apply(project, "Remembered", lambda memory: lessons.add(memory, said, category, where, now), now)


def _checked(raw: str, name: str, limit: int) -> str:
    text = one_line(safe(raw, len(raw) + limit))
    if len(text) > limit:
        raise UserError(f"{name} has {len(text)} characters, and at most {limit} fit; shorten it")
    return text


def _apply(project: str | None, verb: str, action: Callable[[Memory], Lesson], now: datetime) -> None:
    settings = load_settings().for_project(project)
    settle(project)
    changed = change(project, action, now=now)
    if changed.lesson:
        click.echo(f"{verb} [{changed.lesson.id}] {changed.lesson.text}", err=True)
    for lesson in changed.archived:
        click.echo(f"To make room, moved to {shared_folder(project) / 'archive'}: {lesson.text}", err=True)
    if problem := store_document(project, "patterns", changed.documents["patterns"], settings):
        click.echo(f"{settings.files.patterns} in the project was not updated: {problem}", err=True)
