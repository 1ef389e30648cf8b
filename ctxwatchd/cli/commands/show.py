"""`ctxwatchd show`."""

from pathlib import Path

import click

from ctxwatchd.errors import UserError
from ctxwatchd.memory import stored as memory
from ctxwatchd.notes import shelf as shelves
from ctxwatchd.project.documents import document_name
from ctxwatchd.reading.lookup import watched_project
from ctxwatchd.settings.load import load_settings
from ctxwatchd.settings.model import Settings
from ctxwatchd.settings.sections import Files
from ctxwatchd.storage.files import read_text
from ctxwatchd.storage.paths import project_folder
from ctxwatchd.storage.projects import filed_under

_WRITTEN_WHEN = {
    "note": "at every 10th turn, or by `ctxwatchd save`",
    "state": "when an agent is stuck",
    "patterns": "by `ctxwatchd remember`, or when a repeated failure is fixed",
    "journal": "at the danger level, on a crash, or by `ctxwatchd save --full`",
    "checkpoint": "at 70%, at a compaction, or by `ctxwatchd save --full`",
    "export": "on a crash",
    "tasks": "with the note, once an agent keeps a task list",
}
_PER_SESSION = ("note", "state", "current", "tasks", "checkpoint", "export")


@click.command("show", epilog="\b\nExample:\n  ctxwatchd show state")
@click.argument("document", metavar="DOCUMENT", type=click.Choice(list(Files.model_fields)))
@click.option("--session", metavar="ID", help="This session's, and not the project's newest.")
@click.option("--path", "as_path", is_flag=True, help="Print where it is stored.")
def command(document: str, session: str | None, as_path: bool) -> None:
    """Print one of this project's documents.

    \b
    Most often wanted:
      note        The recovery note. To carry on from it, use `resume`
      state       What a stuck agent has tried
      patterns    The project's lessons

    \b
    The rest:
      events      Past alerts and handoffs
      decisions   What was decided or left uncertain
      current     The current task in brief
      tasks       The agent's task list
      journal     The day's saves and crashes
      checkpoint  The session's state, as JSON
      export      The dialogue before a crash
    """
    if session and document not in _PER_SESSION:
        raise click.UsageError(f"{document} belongs to the project; --session goes with {', '.join(_PER_SESSION)}")
    settings = load_settings()
    project = None if session else watched_project(settings)
    path = _of_session(document, session, settings) if session else _newest(document, project)
    if path is None or (text := read_text(path)) is None:
        when = _WRITTEN_WHEN.get(document, "with the note")
        raise UserError(f"no {document} document for {session or project} yet; it is written {when}")
    click.echo(path if as_path else text.rstrip("\n"))


def _newest(document: str, project: str | None) -> Path | None:
    if document in memory.DOCUMENTS:
        return memory.document_path(project, document)
    folder = project_folder(project and filed_under(project))
    pattern = {"note": "sessions/*/note.md", "journal": "journal/*.md", "export": "export/*/*.md"}.get(document)
    return (
        max(folder.glob(pattern), key=lambda path: path.stat().st_mtime_ns, default=None)
        if pattern
        else folder / document_name(document)
    )


def _of_session(document: str, prefix: str, settings: Settings) -> Path | None:
    found = shelves.with_id(prefix, settings)
    if len(found) != 1:
        raise UserError(f"{len(found) or 'no'} sessions with a note have an id that starts with {prefix}")
    shelf, key = found[0]
    if document == "export":
        return project_folder(shelf.project) / "export" / name if (name := shelf.entries[key].export) else None
    return shelves.session_folder(shelf.project, key) / document_name(document)
