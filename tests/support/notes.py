"""Reads our documents back, for assertions."""

from ctxwatchd.notes.render.note import render_note
from tests.support.claude import Transcript

REFUSED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


def started():
    return Transcript().prompt("Add discount codes to the checkout.")


def note_of(transcript, **options):
    found = transcript.survey()
    return render_note(found.session, found.view, heading_time="2026-01-05 10:00", **options)


def sections(document):
    """The text under each second-level heading."""
    parts = [part.partition("\n") for part in document.split("\n## ")[1:]]
    return {heading: body for heading, _, body in parts}


def ledger_of(transcript):
    return transcript.survey().session.ledger


def busy(transcript, turns):
    """Turns of ordinary work that compete for room, each different from the last."""
    for number in range(turns):
        transcript.prompt(f"Now move the handler_{transcript.lines} endpoint over to the v{number} router, please.")
        transcript.edit(f"{transcript.cwd}/api/handler_{transcript.lines}.py")
        transcript.reply(
            f"Moved `handler_{transcript.lines}` into `router_v{number}`. It now reads `limit_{number}` from "
            f"`settings_{number}.toml`, and `test_route_{number}` covers the redirect from /old/{number}."
        )
    return transcript
