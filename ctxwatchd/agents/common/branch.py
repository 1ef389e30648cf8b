"""Follows the live branch of a conversation, to tell what a rewind abandons."""

from msgspec import Struct, field

from ctxwatchd.agents.seen import SeenIds
from ctxwatchd.events import Event, Rewind

_MAX_MARKS = 200  # prompts and readings; a rewind that goes further back is sized by estimate


class Branch(Struct):
    seen: SeenIds = field(default_factory=SeenIds)
    prompts: list[int] = field(default_factory=list)  # positions in `seen`
    readings: list[tuple[int, int]] = field(default_factory=list)  # position, and tokens (0 after a compaction)

    def note_prompt(self) -> None:
        """The id last added to `seen` is a prompt."""
        self.prompts.append(self.seen.count)
        del self.prompts[:-_MAX_MARKS]

    def note_reading(self, tokens: int) -> None:
        self.readings.append((self.seen.count, tokens))
        del self.readings[:-_MAX_MARKS]

    def rewind(self, position: int) -> list[Event]:
        """Abandons all that came after a position. No event if that is neither a prompt nor a reply."""
        prompts = [prompt for prompt in self.prompts if prompt <= position]
        readings = [reading for reading in self.readings if reading[0] <= position]
        abandoned, changed = len(self.prompts) - len(prompts), readings != self.readings
        self.prompts, self.readings = prompts, readings
        return [Rewind(abandoned, (readings[-1][1] or None) if readings else None)] if abandoned or changed else []
