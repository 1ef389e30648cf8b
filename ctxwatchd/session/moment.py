"""Where the fold stands, as every part that it drives sees it."""

from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct, field

from ctxwatchd.session.calls import Call
from ctxwatchd.settings.model import Settings
from ctxwatchd.text.secrets.answers import Answers

Ruling: TypeAlias = Literal["no failure", "counts", "does not count", "solved", "not solved", "alert", "alert ends"]


class Explanation(NamedTuple):
    """A line of `check --explain`."""

    line: int
    call: str
    ruling: Ruling
    why: str
    error: str = ""


class Moment(Struct, gc=False):
    """One object, changed in place, so observers copy what they keep."""

    settings: Settings
    line: int = 0  # 1-based, in the main transcript
    time: str = ""  # ISO 8601; empty if the agent records none
    turn: int = 0  # prompts so far, this one included
    request: int = 0  # model requests so far
    size: int = 0  # estimated tokens of this event
    context: int = 0  # tokens in the context before this event
    edits: int = 0  # calls so far that changed a file
    explanations: list[Explanation] | None = None  # gathered only if it is a list
    answers: Answers = field(default_factory=Answers)  # the session's

    def quote(self, raw: str, limit: int) -> str:
        """The only way to keep a piece of raw text: redacted, cut, and empty if no text may be stored."""
        return self.answers.safe(raw, limit) if self.settings.privacy.store_text else ""

    def explain(self, call: Call | None, ruling: Ruling, why: str, error: str = "") -> None:
        if self.explanations is not None:
            self.explanations.append(Explanation(self.line, call.label if call else "", ruling, why, error))
