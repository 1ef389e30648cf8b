"""An objective set with `/goal` is the user's request, although no client records it as a prompt."""

from zlib import crc32

from msgspec import Struct

from ctxwatchd.events import Prompt


class Goal(Struct):
    """Clients state the objective in several records, and again at every turn and compaction."""

    checksum: int = 0

    def stated(self, objective: str) -> Prompt | None:
        """A prompt, the first time."""
        checksum = crc32(" ".join(objective.split()).encode("utf-8", "replace"))
        if checksum in (0, self.checksum):
            return None
        self.checksum = checksum
        return Prompt(objective.strip())

    def end(self) -> None:
        self.checksum = 0
