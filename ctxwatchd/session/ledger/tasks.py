"""Divides a session into tasks: where one ends, which requests are open in it, and what is kept of it afterwards."""

from operator import itemgetter
from typing import Literal, TypeAlias

from msgspec import Struct, field

from ctxwatchd.session.ledger import cues
from ctxwatchd.session.ledger.messages import Message
from ctxwatchd.session.ledger.offers import closing_question, last_offer
from ctxwatchd.session.ledger.replies import KeptReply, final_report, gist
from ctxwatchd.session.ledger.rules import Rule
from ctxwatchd.session.ledger.titles import titles_in
from ctxwatchd.text.sentences import shorten
from ctxwatchd.text.terms import share_in, subject_of

_MAX_EARLIER = 14
_MAX_ALSO = 10
_MAX_FILES = 6
_REQUEST_CHARS = 200
_OUTCOME_CHARS = 500
_OPENING_CHARS = 80
_MAX_TURNS = 10  # that edited files; past this a task is a theme, and the next request starts a new one
_SHARED_TERMS = 2  # a name from code counts as two
_SHARED_WITH_REPLY = 0.4  # of a message's terms; a long reply shares a few with anything
_RESTATED = 0.5  # of a paste's terms
_LEANING_TERMS = 6  # with more, a message that says "it" or "that" has a subject of its own


Switch: TypeAlias = Literal["none", "if other files", "sure"]


class Task(Struct):
    """The present task. Its messages and replies are those from `step` on."""

    step: int = 0
    line: int = 0
    given_title: str = ""  # by the agent or its plan, during this task
    named_from: int = 0  # the step of the first message that may still give the title
    edited_turns: int = 0
    turning: int = 0  # the step of a message that changed the subject if the next edit is of other files
    files: list[str] = field(default_factory=list)
    on_hold: list[Rule] = field(default_factory=list)  # the last task's; they bind again if its files are edited first


class PastTask(Struct, array_like=True):
    step: int
    line: int
    request: str
    outcome: str = ""  # the agent's own words
    commits: tuple[str, ...] = ()
    also: tuple[str, ...] = ()  # the user's later requests, constraints and answers in it
    left: tuple[str, ...] = ()  # what was open when the next began
    title: str = ""  # the agent's own, for when a rewind returns to it
    files: tuple[str, ...] = ()


class Earlier(Struct):
    kept: list[PastTask] = field(default_factory=list)
    omitted: int = 0  # between the first and the rest

    def add(self, task: PastTask) -> None:
        self.kept.append(task)
        if len(self.kept) > _MAX_EARLIER:
            del self.kept[1]
            self.omitted += 1


def open_requests(said: list[Message]) -> list[Message]:
    """The last message, and those before it that are unanswered or that it takes up."""
    found: list[Message] = []
    for message in reversed([one for one in said if one.occasion != "answer"]):
        if found and message.answered and not _takes_up(found[-1], message):
            break
        found.append(message)
    return found[::-1]


def complains(new: Message, last: Message) -> bool:
    """Whether the user comes back because the last turn's edits did not help."""
    if not (last.edits and last.answered) or cues.ASIDE(new.text[:_OPENING_CHARS]):
        return False
    restated = share_in(subject_of(new.pasted), subject_of(last.pasted)) >= _RESTATED
    opening = new.text[:_OPENING_CHARS]
    is_about_more = cues.ORDER(opening) or (cues.PRAISE(opening) and not cues.TROUBLE(opening))
    return restated or (cues.COMPLAINT(opening) and not is_about_more)


def change_of_subject(new: Message, task: Task, said: list[Message], reply: str, *, committed: bool) -> Switch:
    """`said` are the task's messages so far, `reply` is what the new one follows, and `committed` is of that turn.

    In doubt there is none: a task that runs on keeps more than is needed, while one that ends early loses its rules.
    """
    # A request that was never answered may still be wanted.
    if not said[-1].answered or new.occasion != "request" or new.complains or cues.OBJECTION(new.text):
        return "none"
    if new.thin:  # it can only agree to the agent's proposal for what to do next
        return "sure" if committed and new.context and (new.picks_option or cues.ASSENT(new.text)) else "none"
    if new.text.startswith("/") and new.is_a_procedure and not committed:
        return "none" if cues.FINISHING(new.text.partition(" ")[0]) else "sure"
    if new.names_a_subject and (committed or task.edited_turns >= _MAX_TURNS):
        return "sure"
    mine = subject_of(f"{new.text} {new.pasted}")
    if cues.ASSENT(new.text) or (cues.POINTS_BACK(new.text[:_OPENING_CHARS]) and len(mine) < _LEANING_TERMS):
        return "none"
    earlier = subject_of(" ".join(f"{one.text} {one.pasted}" for one in said[-3:])) | subject_of(" ".join(task.files))
    if sum(1 + is_name for term, is_name in mine.items() if term in earlier) >= _SHARED_TERMS:
        return "none"
    # Talk often shares no word with what it follows, and a request may take up what the agent has just said.
    leans = new.asks or cues.LEANS(new.text) or share_in(mine, reply.lower()) >= _SHARED_WITH_REPLY
    leans = leans or (not said[-1].led_to_work and bool(closing_question(reply)))
    return "sure" if new.names_a_subject and not leans else "if other files"


def past_task(
    task: Task, said: list[Message], told: list[KeptReply], *, commits: list[str], rules: list[Rule], todos: list[str]
) -> PastTask:
    """What is kept of a task once the next has begun."""
    typed = [message for message in said if message.occasion != "answer"] or said
    # The outcome is the report on the last edits, since talk after them changes nothing.
    worked = [one.step for one in said if one.edits] or [one.step for one in said if one.led_to_work]
    edited = max(worked, default=0)
    ends = [message.step for message in typed if message.step > edited] if edited else [one.step for one in typed[1:]]
    start = edited or typed[0].step
    end = next((end for end in ends if any(reply.closing and start < reply.step < end for reply in told)), None)
    outcome = final_report([reply for reply in told if start < reply.step and (end is None or reply.step < end)])
    last = [one for one in typed if (end is None or one.step < end) and (one.context or not one.thin)][-1:]
    answers = [one for one in said if one.occasion == "answer" and one.decides]
    words = {one.step: shorten(in_brief(one), _REQUEST_CHARS) for one in (typed[0], *last, *answers)}
    ruled = [(rule.step, rule.text) for rule in rules if rule.text[:_OPENING_CHARS] not in words.get(rule.step, "")]
    request = words.pop(typed[0].step)
    also = sorted([*words.items(), *ruled], key=itemgetter(0))[-_MAX_ALSO:]
    return PastTask(
        task.step,
        task.line,
        request,
        # Talk that ends in a guess or a choice of options has no outcome.
        text if (text := gist(outcome, _OUTCOME_CHARS)) and (worked or not cues.HEDGE(text)) else "",
        commits=tuple(commits[-3:]),
        also=tuple(text for step, text in also if end is None or step < end),
        left=tuple(todos[:4]),
        title=task.given_title,
        files=tuple(task.files[-_MAX_FILES:]),
    )


def passed_over(report: str, following: Message | None) -> str:
    """Words to add to a report whose closing offer the user's next message did not take up."""
    if not following or following.context or following.thin or cues.ASSENT(following.text):
        return ""
    offer = last_offer(report)
    is_answered = share_in(subject_of(offer), following.text.lower()) >= _SHARED_WITH_REPLY
    return f" It then asked: {offer}" if offer and not is_answered and len(offer) < _REQUEST_CHARS else ""


def in_brief(message: Message) -> str:
    """A message in one line, with what is needed to understand it."""
    if message.form == "document":
        return next(titles_in(message), "(a document)")
    if message.form == "template":
        return f"{message.text or '(a command)'} (its template opens: {message.pasted})"
    if message.pasted:
        return f"{message.text} (pasted: {message.pasted})".strip()
    if message.occasion == "refusal":
        return f"{message.text} (turning down: {message.context})"
    if message.thin and message.context:
        return f"{message.text} (to: {message.context})"
    return message.text or "(an image)"


def _takes_up(new: Message, answered: Message) -> bool:
    if new.complains:
        return True
    if new.picks_option:
        return not (answered.led_to_work or answered.thin)
    if not new.thin:
        return False
    # "Yes" after mere talk is the go-ahead for what was asked. After edits it agrees to something new.
    return new.goes_on or (cues.ASSENT(new.text) and (answered.is_a_procedure or answered.thin or not answered.edits))
