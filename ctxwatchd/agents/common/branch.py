"""Follows the live branch of a conversation, to tell what a rewind abandons."""

from msgspec import Struct, field

from ctxwatchd.agents.common.seen import SeenIds
from ctxwatchd.events import Event, Rewind

_MAX_MARKS = 200  # prompts and readings; a rewind that goes further back is sized by estimate
_MAX_CUTS = 16


class Branch(Struct):
    seen: SeenIds = field(default_factory=SeenIds)
    prompts: list[int] = field(default_factory=list)  # positions in `seen`
    readings: list[tuple[int, int]] = field(default_factory=list)  # position, and tokens (0 after a compaction)
    cuts: list[tuple[int, int]] = field(default_factory=list)  # abandoned stretches: after the first, to the second

    def note_prompt(self) -> None:
        """The id last added to `seen` is a prompt."""
        self.prompts.append(self.seen.count)
        del self.prompts[:-_MAX_MARKS]

    def note_reading(self, tokens: int) -> None:
        self.readings.append((self.seen.count, tokens))
        del self.readings[:-_MAX_MARKS]

    def prompted_after(self, position: int) -> bool:
        return bool(self.prompts) and self.prompts[-1] > position

    def replied_after(self, position: int) -> bool:
        return bool(self.readings) and self.readings[-1][0] > position

    def rewind(self, position: int) -> list[Event]:
        """Abandons all that came after a position. No event if that is neither a prompt nor a reply."""
        prompts = [prompt for prompt in self.prompts if prompt <= position]
        abandoned, replied = len(self.prompts) - len(prompts), self.replied_after(position)
        self.prompts, self.readings = prompts, [reading for reading in self.readings if reading[0] <= position]
        # On a return to an abandoned branch the size is unknown, since its readings were dropped when it was left.
        returned = any(start < position <= end for start, end in self.cuts)
        self.cuts = [*self.cuts[1 - _MAX_CUTS :], (position, self.seen.count)]
        tokens = self.readings[-1][1] if self.readings and not returned else 0
        return [Rewind(abandoned, tokens or None)] if abandoned or replied or returned else []
