"""Settings of the health check and the report."""

from dataclasses import dataclass
from typing import Annotated

from ctxwatchd.settings.kinds import Percent


@dataclass(frozen=True)
class Health:
    """When a report warns."""

    notify_below_score: Annotated[Percent, "A health score under this notifies."] = 60
