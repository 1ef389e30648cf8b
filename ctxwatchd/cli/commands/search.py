"""`ctxwatchd search`."""

import os
from pathlib import Path

import click

from ctxwatchd.agents.registry import recognise
from ctxwatchd.errors import UserError
from ctxwatchd.notes.search import Query, message_at, search
from ctxwatchd.reading.heads import Head, head_of, is_calling, recent_heads
from ctxwatchd.reading.lookup import is_path, watched_project
from ctxwatchd.settings.exclusion import is_excluded, refuse_excluded
from ctxwatchd.settings.load import load_settings
from ctxwatchd.storage.projects import filed_under
from ctxwatchd.text.figures import counted

_MAX_QUERY_CHARS = 500
_LIKELY_CALLERS = 8  # the newest


@click.command("search", epilog="\b\nExample:\n  ctxwatchd search rounding refund")
@click.argument("words", nargs=-1)
@click.option("--session", metavar="SESSION", help="Start from this one, and search its project.")
@click.option("--line", type=click.IntRange(1), metavar="N", help="Print the message at this line whole.")
def command(words: tuple[str, ...], session: str | None, line: int | None) -> None:
    """Search this project's transcripts.

    Finds the messages, commands and errors that hold all WORDS, in this session and those that it continues first.
    """
    text = " ".join(words)
    if bool(text.strip()) == (line is not None):
        raise click.UsageError("give either WORDS or --line")
    if len(text) > _MAX_QUERY_CHARS:
        raise UserError(f"WORDS may have {_MAX_QUERY_CHARS} characters at most")
    heads = _to_search(session)
    if line is not None:
        if not (found := message_at(heads[0], line)):
            raise UserError(f"line {line} of session {heads[0].id} holds no message")
    elif not (found := search(Query(text), heads)):
        raise UserError(f"no message holds all of these words, in {counted(len(heads), 'session')}")
    click.echo(found, nl=False)


def _to_search(session: str | None) -> list[Head]:
    settings = load_settings()
    heads = list(recent_heads(settings))
    first = _named(session, heads) if session is not None else None
    if first:
        refuse_excluded(settings.watch.exclude, first.project, *first.folders)
    project = first.project if first else watched_project(settings)
    heads = [head for head in heads if project and head.project in (project, filed_under(project))]
    heads = [head for head in heads if not is_excluded(settings.watch.exclude, *head.folders)]
    if first is None:
        if not heads:
            raise UserError(f"no transcript found for {project}")
        first = next((head for head in heads[:_LIKELY_CALLERS] if is_calling(head, "ctxwatchd search")), heads[0])
    return [first, *(head for head in heads if head.path != first.path)]


def _named(session: str, heads: list[Head]) -> Head:
    if is_path(session):
        path = Path(os.path.realpath(os.path.expanduser(session)))
        try:
            agent = recognise(path)
        except OSError as error:
            raise UserError(f"cannot read {session}: {error.strerror}") from error
        heads, session = list(filter(None, [head_of(agent, agent.newest_session(path), load_settings())])), ""
    matches = [head for head in heads if head.id == session] or [head for head in heads if head.id.startswith(session)]
    if not matches:
        raise UserError(f"no transcript is left of a session {session}".rstrip())
    if len(ids := list(dict.fromkeys(head.id for head in matches))) > 1:
        raise UserError(f"{session} could mean {', '.join(ids[:5])}")
    return max(matches, key=lambda head: ((stamp := head.agent.stamp(head.path)) and stamp.size) or 0)
