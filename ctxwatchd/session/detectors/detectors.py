"""Runs the detectors and keeps their episodes."""

from typing import Literal

from msgspec import Struct, field

from ctxwatchd.session.observer import Observer


class Episode(Struct):
    kind: Literal["three-strikes", "loop", "uncertainty"]
    line: int  # where it fired
    signature: str
    summary: str  # one safe line
    open: bool = True


class Detectors(Observer):
    episodes: list[Episode] = field(default_factory=list)

    def open_alerts(self) -> list[Episode]:
        """Stuck episodes that are not solved yet, oldest first."""
        return [episode for episode in self.episodes if episode.open and episode.kind != "uncertainty"]
