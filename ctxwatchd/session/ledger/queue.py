"""Messages that the user typed while the agent worked, from the typing until the agent has gone on with them."""

from msgspec import Struct, field

from ctxwatchd.events import Queued
from ctxwatchd.text.clean import clip

_MAX_WAITING = 5
_MAX_CHARS = 2_000


class Queue(Struct):
    waiting: list[str] = field(default_factory=list)
    read: list[str] = field(default_factory=list)  # just now, so that the client may yet record them as prompts

    def update(self, event: Queued) -> list[str]:
        """Returns those that the agent has now read."""
        if event.state == "typed":
            self.waiting = [*self.waiting[1 - _MAX_WAITING :], _kept(event.text)]
            return []
        read, self.waiting = self.waiting * (event.state == "read"), []
        self.read = [*self.read, *read][-_MAX_WAITING:]
        return read

    def repeats(self, prompt: str) -> bool:
        """Whether a prompt is one that was just read from here."""
        if not (self.waiting or self.read):
            return False
        # A prompt that starts a turn takes all that waited, as the client may have joined or expanded them.
        text, self.waiting = _kept(prompt), []
        if text in self.read:
            self.read.remove(text)
            return True
        return False


def _kept(text: str) -> str:
    return clip(text.strip(), _MAX_CHARS)
