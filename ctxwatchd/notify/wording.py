"""The words of each notification. They name the project, the branch and the agent, and quote little."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ctxwatchd.notify.notification import Notification
from ctxwatchd.policy import Call, Notice
from ctxwatchd.session.advice import Advice
from ctxwatchd.session.needs import HANDOFFS
from ctxwatchd.session.outcome import in_words
from ctxwatchd.session.view import View
from ctxwatchd.text.clean import clip
from ctxwatchd.text.figures import project_name, short_id, short_tokens, turns
from ctxwatchd.text.times import epoch_of, span

_MAX_LISTED = 5
_TASK_CHARS = 40
_NEWLINE = "\n"


class Wording(NamedTuple):
    title: str
    body: str
    urgency: Literal["low", "normal", "critical"]
    discreet_body: str = ""  # without words from the transcript


def word_notice(notice: Notice, view: View, *, agent: str, note: str, advice: Advice, recurring: str = "") -> Wording:
    """`note` says where the note is; empty if there is none."""
    who = _who(view, agent)
    saved = f"The note is in {note}." if note else ""
    full = f"{who}: context {view.fill}"
    match notice.topic:
        case "advise":
            return Wording(full, _lines(_figures(view), advice.text), "low")
        case "danger":
            return Wording(full, _lines(_figures(view), advice.text, saved), "normal")
        case "last_call":
            return Wording(full, _lines(_figures(view), f"Last call. {advice.text}", saved), "critical")
        case "stuck":
            problem = notice.alert.summary if notice.alert else ""
            tried = f"What it tried: ctxwatchd show state --session {short_id(view.id)}"
            return Wording(f"{who}: stuck", _lines(problem, recurring, tried), "normal", tried)
        case "crash":
            what = "context overflowed" if view.phase == "overflowed" else "crashed"
            body = _lines(saved, f"To carry on: ctxwatchd resume {short_id(view.id)}")
            return Wording(f"{who}: {what}", body, "critical" if view.unfinished else "normal", body)
        case _:
            return Wording(
                f"{who}: health score {notice.score:.0f}", f"Why: ctxwatchd report {short_id(view.id)}", "low"
            )


def word_call(call: Call, view: View, *, agent: str, now: float) -> Wording:
    own = short_id(view.id)
    commands = [f"Go there: ctxwatchd go {own}"]
    if call in HANDOFFS and view.tool_calls:
        commands.append(f"Or hand it over: ctxwatchd resume {own} --with AGENT")
    what = {
        "look": f"silent for {span(now - epoch_of(view.needs_since or ''))} in mid-turn",
        "review": "has finished",
        "answer": "has a question",
    }.get(call) or in_words(replace(view, alerts=()), now)
    body = _lines(view.task, view.needs_detail * (call != "reset"), *commands)
    return Wording(f"{_who(view, agent)}: {what}", body, "low" if call == "review" else "normal", _lines(*commands))


def together(key: str, calls: Sequence[Notification]) -> Notification:
    """One notification for all of these. Only the end of a turn may expire unseen."""
    stays = any(call.urgency != "low" for call in calls)
    if len(calls) == 1:
        return replace(calls[0], key=key, stays=stays)
    shown, more = calls[:_MAX_LISTED], f"and {len(calls) - _MAX_LISTED} more" * (len(calls) > _MAX_LISTED)
    ending = (more, "The most urgent: ctxwatchd go")
    return replace(
        calls[0],
        key=key,
        title=f"{len(calls)} agents need you",
        body=_lines(
            *(f"{call.title} — {clip(call.body.partition(_NEWLINE)[0], _TASK_CHARS)}" for call in shown), *ending
        ),
        discreet_body=_lines(*(call.title for call in shown), *ending),
        urgency="normal" if stays else "low",
        stays=stays,
    )


def _who(view: View, agent: str) -> str:
    return f"{project_name(view.project)}{f' ({view.branch})' if view.branch else ''} · {agent}"


def _figures(view: View) -> str:
    about = "About " if view.tokens_source == "estimated" else ""
    window = f"{'assumed ' if view.limit_assumed else ''}window {short_tokens(view.window)}"
    left = f", about {turns(view.turns_left)} left" if view.turns_left else ""
    return f"{about}{short_tokens(view.total)} of {short_tokens(view.limit)} tokens ({window}){left}."


def _lines(*lines: str) -> str:
    return "\n".join(line.strip() for line in lines if line.strip())
