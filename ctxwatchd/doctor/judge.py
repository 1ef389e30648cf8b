"""Turns facts into findings. No I/O. Whatever does not come from this package goes through `Masks`."""

from collections import Counter
from collections.abc import Iterator

from ctxwatchd.doctor import judge_sessions
from ctxwatchd.doctor.facts import Facts
from ctxwatchd.doctor.finding import Finding, Level
from ctxwatchd.doctor.masks import Masks
from ctxwatchd.notify.notifier import Channel
from ctxwatchd.status.prompt_file import HEARTBEAT_SECONDS
from ctxwatchd.storage.records import NEWER
from ctxwatchd.text.figures import counted
from ctxwatchd.text.times import span

_FULL_BYTES = 5 << 20  # less than the database's log can need
_LOW_BYTES = 200 << 20
_MISSED_HEARTBEATS = 4
_CATCH_UP_SECONDS = 120  # a session is given this, and a rescan, to show
_WATCH_SHARE = 0.5  # editors need watches too
_MORE_WATCHES = "sudo sysctl fs.inotify.max_user_watches=524288 fs.inotify.max_user_instances=1024"
_MAX_STORED = 8
_RENEW = "ctxwatchd service install"


def judge(facts: Facts, masks: Masks) -> list[Finding]:
    checks = (
        _daemon,
        _daemon_problems,
        _service,
        _settings,
        _state,
        _stored,
        judge_sessions.agents,
        judge_sessions.formats,
        judge_sessions.windows,
        _watches,
        _notifications,
        _hooks,
        _prompt,
        judge_sessions.tokenizer,
        judge_sessions.projects,
        judge_sessions.containers,
    )
    return [finding for check in checks for finding in check(facts, masks)]


def _daemon(facts: Facts, masks: Masks) -> Iterator[Finding]:
    daemon, service, settings = facts.daemon, facts.service.status, facts.settings.values
    restart = f"Restart it: {_RENEW}" if service.running else "Stop it, and start it again."
    if not daemon.running:
        if service.running:
            remedy = f"The service runs with another state directory than this shell has. To align them: {_RENEW}"
        else:
            remedy = _RENEW if service.installed else "`ctxwatchd setup`, or `ctxwatchd run` in a terminal."
        yield Finding("daemon", "broken", "Not running, so no notes are written.", remedy)
    elif not daemon.answers:
        yield Finding("daemon", "broken", "Running, but its status.json cannot be read.", restart)
    elif daemon.silent_seconds > _MISSED_HEARTBEATS * HEARTBEAT_SECONDS + settings.watch.poll_seconds:
        yield Finding(
            "daemon", "broken", f"Stopped or hung: no sign of life for {span(daemon.silent_seconds)}.", restart
        )
    else:
        yield Finding("daemon", "ok", f"Running, and follows {counted(len(daemon.session_ids), 'session')}.")
        if daemon.outdated:
            yield Finding("daemon", "warning", "It was started before ctxwatchd was last installed.", restart)
        settled = facts.now - _CATCH_UP_SECONDS - settings.watch.rescan_seconds
        samples = (sample for agent in facts.agents for sample in agent.samples)
        ids = {sample.id for sample in samples if sample.is_session and sample.modified < settled}
        if (unseen := ids - daemon.session_ids) and not facts.settings.error:
            message = f"It does not follow {counted(len(unseen), 'session')} that this shell sees."
            remedy = f"Unless it is still catching up, it has other settings or folder variables. {restart}"
            yield Finding("daemon", "warning", message, remedy)


def _daemon_problems(facts: Facts, masks: Masks) -> Iterator[Finding]:
    """Those of projects, watches and notifications are told under their own heading."""
    log = masks.message(facts.service.log_command) if facts.service.status.running else "its terminal"
    for (topic, message), count in Counter((found.topic, found.message) for found in facts.daemon.problems).items():
        if topic == "settings":
            text = masks.settings_error(message, facts.settings.path)
            yield Finding(
                "daemon", "warning", f"It refused new settings: {text}", "Mend them; it reads them again by itself."
            )
        elif topic == "transcript":
            yield Finding("daemon", "warning", f"{counted(count, 'transcript')} {masks.message(message)}.")
        elif topic == "sessions":
            yield Finding("daemon", "warning", f"{masks.message(message)}.")
        elif topic not in ("project", "stored", "watches", "desktop", "command", "push"):
            level: Level = "warning" if topic == "database" else "broken"
            remedy = "Make room, or mend the folder's owner and mode." if topic == "storage" else f"See the log: {log}"
            yield Finding("daemon", level, f"It reports: {masks.message(message)}.", remedy)


def _service(facts: Facts, masks: Masks) -> Iterator[Finding]:
    manager, log, status = facts.service
    words = f"{manager} says: {masks.message(status.detail).rstrip('.')}."
    if not (status.installed or status.running):
        yield Finding("service", "note", "Not installed, so the daemon does not start at login.", "ctxwatchd setup")
    elif status.running:
        yield Finding("service", "ok", words)
    else:
        level: Level = "warning" if facts.daemon.running else "broken"
        yield Finding("service", level, f"Installed, but not running. {words}", f"See why: {masks.message(log)}")
    if status.installed and not status.current:
        message = "Its file names another program or other folders than this shell has, or is from an older version."
        yield Finding("service", "warning", message, _RENEW)


def _settings(facts: Facts, masks: Masks) -> Iterator[Finding]:
    settings = facts.settings
    path = masks.path(settings.path)
    if settings.error:
        error = masks.settings_error(settings.error, settings.path)
        source = "" if error.startswith(("CTX", "a CTX")) else f"{path}: "
        remedy = "`ctxwatchd config check` shows the whole message. The checks below assume the defaults."
        yield Finding("settings", "broken", source + error, remedy)
        return
    yield Finding("settings", "ok", f"{path} is valid." if settings.exists else f"The defaults; there is no {path}.")
    if settings.dead_patterns:
        message = f"{counted(settings.dead_patterns, 'pattern')} of folders can never match."
        yield Finding("settings", "warning", message, "`ctxwatchd config check` says which, and why.")
    if settings.variables:
        message = f"Set in this shell, and not for a service: {masks.message(', '.join(settings.variables))}."
        yield Finding("settings", "note", message)
    if not settings.values.privacy.store_text:
        yield Finding("settings", "note", "privacy.store_text is off, so no notes are written.")


def _state(facts: Facts, masks: Masks) -> Iterator[Finding]:
    path, writable, free, network, _ = facts.state
    where = masks.path(path)
    room = "" if free is None else f", {free / 1e9:,.1f} GB free" if free >= 1e9 else f", {free / 1e6:.0f} MB free"
    move = "Point XDG_STATE_HOME at a local disk, and run `ctxwatchd setup` again."
    if not writable:
        yield Finding("state", "broken", f"Cannot write to {where}.", "Mend the folder's owner and mode.")
    elif free is not None and free < _LOW_BYTES:
        level: Level = "broken" if free < _FULL_BYTES else "warning"
        yield Finding("state", level, f"{where}{room}.", "Make room: a full disk takes no notes.")
    else:
        yield Finding("state", "ok", f"{where}{room}.")
    if network:
        message = f"It is on network storage ({network}), where the database and the locks are not safe."
        yield Finding("state", "warning", message, move)


def _stored(facts: Facts, masks: Masks) -> Iterator[Finding]:
    """A path here can name a project or a session, so it is told only with --names."""
    for found in facts.state.stored[:_MAX_STORED]:
        level: Level = "broken" if found.message == NEWER else "warning"
        cause, _, remedy = found.message.partition("; ")
        yield Finding("stored", level, f"{masks.stored(found.path or '')} {cause}.", _as_sentence(remedy))
    if (more := len(facts.state.stored) - _MAX_STORED) > 0:
        yield Finding("stored", "warning", f"And {counted(more, 'more file')}.")


def _watches(facts: Facts, masks: Masks) -> Iterator[Finding]:
    needed, limit = facts.watches_needed, facts.watch_limit
    usage = f"{counted(needed, 'folder')} to watch" + (f"; inotify allows {limit:,}." if limit is not None else ".")
    if trouble := _reported(facts, "watches"):
        message = f"The daemon gets {masks.message(trouble)}. {usage}"
        yield Finding("watches", "warning", message, _MORE_WATCHES if limit is not None else "")
    elif facts.settings.values.watch.poll:
        yield Finding("watches", "ok", "None needed: watch.poll is on.")
    elif limit is not None and needed > limit * _WATCH_SHARE:
        yield Finding("watches", "warning", f"{usage} Past the limit, the daemon polls.", _MORE_WATCHES)
    elif needed:
        yield Finding("watches", "ok", usage)


def _notifications(facts: Facts, masks: Masks) -> Iterator[Finding]:
    failures, sent, muted = facts.notifier
    if not failures:
        yield Finding("notify", "note", "Off: notifications.desktop is false, and there is no command.")
    channels: tuple[Channel, ...] = ("desktop", "command")
    for channel in channels:
        here, in_daemon = failures.get(channel), _reported(facts, channel).removeprefix("not notified: ")
        name = "The desktop" if channel == "desktop" else "notifications.command"
        if (failure := here or in_daemon) and channel == "desktop":
            cause, _, remedy = masks.message(failure).partition("; ")
            # A machine without a desktop is in order: the notes and the prompt work there.
            level: Level = "broken" if here and sent else "warning"
            who = "Nothing can be shown on the desktop" if here else "The daemon's last notification failed"
            yield Finding("notify", level, f"{who}: {cause}.", _as_sentence(remedy))
        elif failure:
            message = f"{name} {masks.command_failure(failure)}{'' if here else ' when the daemon last tried'}."
            remedy = "Give the program's whole path, then each argument as a string of its own. It has five seconds."
            yield Finding("notify", "broken" if here else "warning", message, remedy)
        elif here is not None and sent:
            hint = (
                "If none showed, look at Do Not Disturb and the system's permissions." if channel == "desktop" else ""
            )
            yield Finding("notify", "ok", f"{name} took a test notification. {hint}".rstrip())
        elif here is not None:
            yield Finding("notify", "ok", f"{name} is there; --notify sends a test.")
    if "tmux" in failures:
        yield Finding("notify", "ok", "There is no desktop, so tmux took the test notification.")
    if failure := failures.get("push") or _reported(facts, "push").removeprefix("not notified: "):
        when = "" if failures.get("push") else ", when the daemon last tried"
        yield Finding(
            "notify", "broken" if failures.get("push") else "warning", f"notifications.push: {failure}{when}."
        )
    elif "push" in failures:
        result = "took a test notification" if sent else "can be used; --notify sends a test"
        yield Finding("notify", "ok", f"The push addresses {result}.")
    if muted > 0:
        yield Finding("notify", "note", f"All are muted for another {span(muted)}.", "ctxwatchd mute --off")


def _hooks(facts: Facts, masks: Masks) -> Iterator[Finding]:
    for agent, path, state, problem, _, status_line in facts.hooks:
        install = f"ctxwatchd hooks install {agent.name}"
        cause, _, remedy = problem.partition("; ")
        if state == "installed" and problem:
            yield Finding("hooks", "note", f"{agent.title}: installed, but {cause}.", install)
        elif state == "installed":
            yield Finding("hooks", "ok", f"{agent.title}: installed{', with the status line' * status_line}.")
        elif state == "broken":
            yield Finding("hooks", "broken", f"{agent.title}: they call a program that is gone.", install)
        elif state == "unreadable":
            message = f"{agent.title}: {masks.path(str(path))} cannot be read."
            yield Finding("hooks", "warning", message, "`ctxwatchd hooks status` says why.")
        elif state != "not installed":
            remedy = install if state == "incomplete" else _as_sentence(remedy)
            yield Finding("hooks", "warning", f"{agent.title}: {state}: {cause}.", remedy)
    if without := [found.agent.title for found in facts.hooks if found.state == "not installed"]:
        yield Finding("hooks", "note", f"None for {', '.join(without)}. They are optional.", "ctxwatchd hooks install")


def _prompt(facts: Facts, masks: Masks) -> Iterator[Finding]:
    if facts.has_prompt_line:
        yield Finding("prompt", "ok", "Your shell's start-up file has the line.")
    else:
        yield Finding(
            "prompt", "note", "Found no line in your shell's start-up file. It is optional.", "ctxwatchd setup"
        )


def _reported(facts: Facts, topic: str) -> str:
    return next((problem.message for problem in facts.daemon.problems if problem.topic == topic), "")


def _as_sentence(remedy: str) -> str:
    return remedy and f"{remedy[0].upper()}{remedy[1:]}."
