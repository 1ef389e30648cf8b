"""The words of each notification. They name the project, the branch and the agent, and quote little."""

from typing import Literal, NamedTuple

from ctxwatchd.policy import Notice
from ctxwatchd.session.advice import Advice
from ctxwatchd.session.view import View
from ctxwatchd.text.figures import counted, project_name, short_id, short_tokens


class Wording(NamedTuple):
    title: str
    body: str
    urgency: Literal["low", "normal", "critical"]


def word_notice(notice: Notice, view: View, *, agent: str, note: str, advice: Advice, recurring: str = "") -> Wording:
    """`note` says where the note is; empty if there is none."""
    project = project_name(view.project)
    who = f"{project}{f' ({view.branch})' if view.branch else ''} · {agent}"
    saved = f"The note is in {note}." if note else ""
    full = f"{who}: context {round(view.percent)}%"
    match notice.topic:
        case "advise":
            return Wording(full, _lines(_figures(view), advice.text), "low")
        case "danger":
            return Wording(full, _lines(_figures(view), advice.text, saved), "normal")
        case "last_call":
            return Wording(full, _lines(_figures(view), f"Last call. {advice.text}", saved), "critical")
        case "stuck":
            problem = notice.alert.summary if notice.alert else ""
            return Wording(f"{who}: stuck", _lines(problem, recurring, "What it tried: ctxwatchd show state"), "normal")
        case "crash":
            what = "context overflowed" if view.phase == "overflowed" else "crashed"
            body = _lines(saved, f"To carry on: ctxwatchd resume {short_id(view.id)}")
            return Wording(f"{who}: {what}", body, "critical" if view.unfinished else "normal")
        case _:
            return Wording(
                f"{who}: health score {notice.score:.0f}", f"Why: ctxwatchd report {short_id(view.id)}", "low"
            )


def _figures(view: View) -> str:
    about = "About " if view.tokens_source == "estimated" else ""
    window = f"{'assumed ' if view.limit_source == 'default' else ''}window {short_tokens(view.window)}"
    left = f", about {counted(view.turns_left, 'turn')} left" if view.turns_left else ""
    return f"{about}{short_tokens(view.total)} of {short_tokens(view.limit)} tokens ({window}){left}."


def _lines(*lines: str) -> str:
    return "\n".join(line.strip() for line in lines if line.strip())
