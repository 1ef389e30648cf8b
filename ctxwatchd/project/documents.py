"""Keeps a project's documents in the state directory, and copies the mapped ones into the project."""

import datetime
from typing import NamedTuple

from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.files import make_private_folder, read_text, write_private
from ctxwatchd.storage.paths import project_folder

JOURNAL_DAYS = 14  # older days move to the archive
_MAX_JOURNAL_CHARS = 200_000  # of one day; past this the day moves to the archive and starts again


class Copy(NamedTuple):
    """A document that is due in the project."""

    project: str
    relative: str
    text: str
    replaces: str | None = None


def document_name(name: str) -> str:
    return f"{name}.json" if name == "checkpoint" else f"{name}.md"


def keep_document(project: str | None, name: str, text: str, settings: Settings, *, file: str = "") -> list[Copy]:
    """Stores a document, as `file` if there are many of its kind. Returns its copy if it is mapped."""
    path = project_folder(project) / (f"{name}/{file}" if file else document_name(name))
    mapped: str = getattr(settings.files, name)
    previous = read_text(path) if mapped else None
    write_private(path, text, durable=True)
    if not (project and mapped):
        return []
    if mapped.endswith("/"):
        mapped += "{name}"
    today = datetime.datetime.now().astimezone().date().isoformat()
    return [Copy(project, mapped.replace("{date}", today).replace("{name}", file or path.name), text, previous)]


def add_to_journal(project: str | None, entry: str, day: datetime.date, settings: Settings) -> list[Copy]:
    folder = project_folder(project)
    oldest = (day - datetime.timedelta(JOURNAL_DAYS)).isoformat()
    for page in (folder / "journal").glob("*.md"):
        if page.stem < oldest or page.stat().st_size > _MAX_JOURNAL_CHARS:
            archived = folder / "archive" / f"journal-{page.name}"
            make_private_folder(archived.parent)
            write_private(archived, (read_text(archived) or "") + (read_text(page) or ""), durable=True)
            page.unlink()
    text = read_text(folder / "journal" / f"{day}.md") or f"# Journal — {day}\n"
    if entry.strip() not in text:  # the daemon may have died between writing it and recording that
        text += f"\n{entry.strip()}\n"
    return keep_document(project, "journal", text, settings, file=f"{day}.md")


def archive_tasks(project: str | None, lines: list[str], day: datetime.date) -> None:
    path = project_folder(project) / "archive" / f"tasks-{day:%Y-%m}.md"
    text = read_text(path) or f"# Finished tasks — {day:%Y-%m}\n\n"
    known = set(text.splitlines())
    if new := [line for line in lines if line not in known]:
        write_private(path, text + "\n".join(new) + "\n", durable=True)
