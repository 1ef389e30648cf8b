"""Turns a notice into a notification and sends it off the loop, unless the user asked for quiet."""

from collections import deque
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from ctxwatchd.agents.generic import Generic
from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.daemon.lanes import Lanes
from ctxwatchd.daemon.logs import log
from ctxwatchd.daemon.problems import Problems
from ctxwatchd.memory.stored import recurrence
from ctxwatchd.notify.mutes import is_muted
from ctxwatchd.notify.notification import Notification
from ctxwatchd.notify.notifier import Notifier
from ctxwatchd.notify.wording import word_notice
from ctxwatchd.policy import Notice
from ctxwatchd.reading.survey import Survey
from ctxwatchd.session.advice import advise
from ctxwatchd.session.view import View
from ctxwatchd.settings.sections import Notifications
from ctxwatchd.storage.paths import with_tilde

_HEADLESS_SPAN_SECONDS = 600


class Announcer:
    def __init__(self, lanes: Lanes, problems: Problems, rules: Notifications) -> None:
        self.rules = rules  # for the daemon's own problems; a session's notifications follow its project's rules
        self._lanes, self._problems = lanes, problems
        self._notifier = Notifier()
        self._headless: deque[float] = deque()  # when scripted runs last reached the desktop
        self._storage_told = False

    def announce(self, notice: Notice, found: Survey, key: str, now: float) -> None:
        session, view, settings, *_ = found
        if notice.topic == "clear":
            self._lanes.submit("desktop", "", f"{key} clear", partial(self._notifier.withdraw, key), lambda _: None)
            return
        if is_muted(view.id, now):
            log.info("muted", session=key, topic=notice.topic)
            return
        recurring = ""
        if notice.alert:
            with suppress(OSError):
                recurring = recurrence(view.project, view.id, notice.alert.signature)
        title, body, urgency = word_notice(
            notice,
            view,
            agent="chat" if view.agent == Generic.name else AGENTS[view.agent].title,
            note=_short_path(view),
            advice=advise(session, view, settings),
            recurring=recurring,
        )
        event = {"version": 1, "event": notice.topic, "title": title, "body": body, "urgency": urgency}
        rules = settings.notifications
        if view.headless and rules.desktop and not self._headless_may_speak(rules, now):
            rules = rules.but(desktop=False)
        log.info("notifying", session=key, topic=notice.topic, percent=view.percent)
        self._send(Notification(key, title, body, urgency, {**event, "session": msgspec.to_builtins(view)}), rules)

    def storage_failed(self, reason: str) -> None:
        """Says so once a run: notes that silently stop are the worst way to fail."""
        message = f"cannot write to the state directory ({reason}); retrying"
        # Callers word the same problem differently, so the first wording stays.
        if not self._problems.is_open("storage"):
            self._problems.report("storage", message)
        if not self._storage_told:
            self._storage_told = True
            title = "ctxwatchd cannot save"
            event = {
                "version": 1,
                "event": "storage",
                "title": title,
                "body": message,
                "urgency": "normal",
                "session": None,
            }
            self._send(Notification("storage", title, message, "normal", event), self.rules)

    def _headless_may_speak(self, rules: Notifications, now: float) -> bool:
        while self._headless and now - self._headless[0] > _HEADLESS_SPAN_SECONDS:
            self._headless.popleft()
        if len(self._headless) >= rules.headless_limit:
            return False
        self._headless.append(now)
        return True

    def _send(self, notification: Notification, rules: Notifications) -> None:
        # A lane for each channel, so that a hung one does not delay the other.
        name = f"{notification.key} {notification.event['event']}"
        for lane, only in (("desktop", rules.but(command=())), ("command", rules.but(desktop=False))):
            if only.desktop or only.command:
                self._lanes.submit(lane, "", name, partial(self._notifier.send, notification, only), self._sent)

    def _sent(self, outcomes: dict[str, str] | Exception) -> None:
        if isinstance(outcomes, dict):
            for channel, reason in outcomes.items():
                self._problems.report(
                    "desktop" if channel == "desktop" else "command", reason and f"not notified: {reason}"
                )


def _short_path(view: View) -> str:
    if not view.note:
        return ""
    if view.project and view.note.startswith(f"{view.project}/") and not Path.home().is_relative_to(view.project):
        return view.note.removeprefix(f"{view.project}/")
    return with_tilde(view.note)
