"""Turns a notice into a notification and sends it off the loop, unless the user asked for quiet."""

from collections import deque
from collections.abc import Container
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from ctxwatchd.agents.generic import Generic
from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.daemon.lanes import Lanes
from ctxwatchd.daemon.logs import log
from ctxwatchd.daemon.problems import Problems
from ctxwatchd.memory.stored import recurrence
from ctxwatchd.notify.mutes import is_muted
from ctxwatchd.notify.notification import Notification
from ctxwatchd.notify.notifier import Channel, Notifier
from ctxwatchd.notify.wording import Wording, together, word_call, word_notice
from ctxwatchd.policy import Call, Notice
from ctxwatchd.reading.survey import Survey
from ctxwatchd.session.advice import advise
from ctxwatchd.session.view import View
from ctxwatchd.settings.sections import Notifications
from ctxwatchd.storage.paths import with_tilde

_HEADLESS_SPAN_SECONDS = 600
_GATHER_SECONDS = 3
_CALLS_KEY = "needs"
_PUSHED = ("stuck", "crash")  # besides the needs; a filling context is no reason to reach for a phone


class _Call(NamedTuple):
    notification: Notification
    rules: Notifications


class Announcer:
    def __init__(self, lanes: Lanes, problems: Problems, rules: Notifications) -> None:
        self.rules = rules  # for the daemon's own problems; a session's notifications follow its project's rules
        self._lanes, self._problems = lanes, problems
        self._notifier = Notifier()
        self._headless: deque[float] = deque()  # when scripted runs last reached the desktop
        self._storage_told = False
        self._calls: dict[str, _Call] = {}  # that were told and are not met, by session
        self._new: list[str] = []
        self._gathered = 0.0  # when the new ones go out

    def announce(self, notice: Notice, found: Survey, key: str, now: float) -> None:
        session, view, settings, *_ = found
        if notice.topic == "clear":
            self._withdraw(key)
            return
        if is_muted(view.id, now):
            log.info("muted", session=key, topic=notice.topic)
            return
        recurring = ""
        if notice.alert:
            with suppress(OSError):
                recurring = recurrence(view.project, view.id, notice.alert.signature)
        wording = word_notice(
            notice,
            view,
            agent=_title_of(view),
            note=_short_path(view),
            advice=advise(session, view, settings),
            recurring=recurring,
        )
        log.info("notifying", session=key, topic=notice.topic, percent=view.percent)
        rules = self._within_limits(view, settings.notifications, now)
        self._send(
            _notification(key, notice.topic, wording, view), rules if notice.topic in _PUSHED else rules.but(push=())
        )

    def call(self, call: Call, view: View, rules: Notifications, key: str, now: float) -> None:
        """The user's command hears of each session at once. The other channels wait for `call_out`."""
        if call == "met":
            self._take_back([key])
        elif is_muted(view.id, now):
            log.info("muted", session=key, topic=call)
        else:
            log.info("notifying", session=key, topic=call)
            notification = _notification(key, call, word_call(call, view, agent=_title_of(view), now=now), view)
            self._send(notification, rules.but(desktop=False, push=()))
            self._calls[key] = _Call(notification, self._within_limits(view, rules, now))
            self._new.append(key)
            self._gathered = self._gathered or now + min(_GATHER_SECONDS, rules.needs_after_seconds)

    @property
    def is_gathering(self) -> bool:
        return bool(self._gathered)

    def call_out(self, now: float, followed: Container[str]) -> None:
        """Needs that come together are told together, and the one bubble lists all that are still open."""
        self._take_back([key for key in self._calls if key not in followed])
        if not self._gathered or now < self._gathered:
            return
        new = [self._calls[key] for key in dict.fromkeys(self._new) if key in self._calls]
        self._new, self._gathered = [], 0.0
        if shown := [call for call in new if call.rules.desktop]:
            still_open = [call.notification for call in reversed(self._calls.values()) if call.rules.desktop]
            self._send(together(_CALLS_KEY, still_open), shown[-1].rules.but(command=(), push=()))
        for push, push_text in {(call.rules.push, call.rules.push_text) for call in new if call.rules.push}:
            alike = [call.notification for call in new if (call.rules.push, call.rules.push_text) == (push, push_text)]
            self._send(together(alike[0].key, alike), Notifications(desktop=False, push=push, push_text=push_text))

    def fall_silent(self) -> None:
        """The bubble does not expire, and the next daemon could not close it."""
        if self._calls:
            self._notifier.withdraw(_CALLS_KEY)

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

    def _take_back(self, keys: list[str]) -> None:
        if not [self._calls.pop(key) for key in keys if key in self._calls]:
            return
        if shown := [
            call.notification for key, call in self._calls.items() if call.rules.desktop and key not in self._new
        ]:
            work = partial(self._notifier.revise, together(_CALLS_KEY, shown[::-1]))
            self._lanes.submit("desktop", "", f"{_CALLS_KEY} revise", work, lambda _: None)
        else:
            self._withdraw(_CALLS_KEY)

    def _withdraw(self, key: str) -> None:
        self._lanes.submit("desktop", "", f"{key} clear", partial(self._notifier.withdraw, key), lambda _: None)

    def _within_limits(self, view: View, rules: Notifications, now: float) -> Notifications:
        if not (view.headless and (rules.desktop or rules.push)):
            return rules
        while self._headless and now - self._headless[0] > _HEADLESS_SPAN_SECONDS:
            self._headless.popleft()
        if len(self._headless) >= rules.headless_limit:
            return rules.but(desktop=False, push=())
        self._headless.append(now)
        return rules

    def _send(self, notification: Notification, rules: Notifications) -> None:
        # A lane for each channel, so that a hung one does not delay the others.
        name, none = f"{notification.key} {notification.event['event']}", rules.but(desktop=False, command=(), push=())
        for lane in ("desktop", "command", "push"):
            if channel := getattr(rules, lane):
                work = partial(self._notifier.send, notification, none.but(**{lane: channel}))
                self._lanes.submit(lane, "", name, work, self._sent)

    def _sent(self, outcomes: dict[Channel, str] | Exception) -> None:
        if isinstance(outcomes, dict):
            for channel, reason in outcomes.items():
                self._problems.report("desktop" if channel == "tmux" else channel, reason and f"not notified: {reason}")


def _title_of(view: View) -> str:
    return "chat" if view.agent == Generic.name else AGENTS[view.agent].title


def _notification(key: str, topic: str, wording: Wording, view: View) -> Notification:
    title, body, urgency, discreet = wording
    event = {"version": 1, "event": topic, "title": title, "body": body, "urgency": urgency}
    return Notification(key, title, body, urgency, {**event, "session": msgspec.to_builtins(view)}, discreet, view)


def _short_path(view: View) -> str:
    if not view.note:
        return ""
    if view.project and view.note.startswith(f"{view.project}/") and not Path.home().is_relative_to(view.project):
        return view.note.removeprefix(f"{view.project}/")
    return with_tilde(view.note)
