"""Settings of the detectors."""

from dataclasses import dataclass
from typing import Annotated


@dataclass(frozen=True)
class Stuck:
    """When an agent counts as stuck."""

    enabled: Annotated[bool, "Look for repeated failures and loops."] = True
