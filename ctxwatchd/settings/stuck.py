"""Settings of the detectors."""

from dataclasses import dataclass
from typing import Annotated, TypeAlias

from annotated_types import Ge, Le

from ctxwatchd.settings.kinds import Count

Repeats: TypeAlias = Annotated[int, Ge(2), Le(1_000)]


@dataclass(frozen=True)
class Stuck:
    """When an agent counts as stuck."""

    enabled: Annotated[bool, "Look for repeated failures, loops and uncertainty."] = True
    strikes: Annotated[Repeats, "Alert when the same problem has failed this often with no success between."] = 3
    loop_rounds: Annotated[Repeats, "Alert when an approach has come round this often with the same result."] = 3
    moved_on_calls: Annotated[Count, "A problem not seen for this many tool calls is dropped, with its alert."] = 40
    moved_on_turns: Annotated[Count, "The same, in prompts."] = 4
    worn_compactions: Annotated[Count, 'From this many compactions on, the advice is "hand off", not "compact".'] = 3
    worn_turns: Annotated[Count, "The same from this many prompts on."] = 150
    worn_calls: Annotated[Count, "The same from this many tool calls on."] = 1_000
