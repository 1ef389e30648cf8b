"""Stands in for the daemon: writes the files that prompts and status lines read."""

import os

import msgspec

from ctxwatchd.session.view import Alert, View, level_of
from ctxwatchd.settings.sections import Thresholds
from ctxwatchd.status.prompt_file import render_prompt_file, render_tally
from ctxwatchd.storage.files import write_private
from ctxwatchd.storage.layout import PROMPT, STATUS, TALLY
from ctxwatchd.storage.paths import state_folder


def view(project, percent, *, stuck=False, **fields):
    required = {field.name: None for field in msgspec.structs.fields(View) if field.required}
    given = {
        "id": "s1",
        "agent": "claude-code",
        "state": "working",
        "project": project and str(project),
        "percent": percent,
        "level": level_of(percent, Thresholds()),
        "tokens": round(1670 * percent),
        "tokens_source": "reported",
        "pending_tokens": 0,
        "limit": 167_000,
        "window": 200_000,
        "alerts": (Alert("loop", 7, "f00d", "the same command, again"),) if stuck else (),
    }
    return View(**{**required, **given, **fields})


def publish(*views, pid=None):
    pid = pid or os.getpid()
    write_private(state_folder() / PROMPT, render_prompt_file(pid, views))
    write_private(state_folder() / TALLY, render_tally(views))
    write_private(state_folder() / STATUS, msgspec.json.encode({"version": 1, "pid": pid, "sessions": views}))
