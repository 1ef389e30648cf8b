"""The trends in words, as the terminal and the page both show them."""

from collections import Counter
from collections.abc import Sequence

from ctxwatchd.documents.health.trends import Group, Trends
from ctxwatchd.documents.health.wording import UNKNOWN, percent, project_name

COLUMNS = ("Sessions", "Score", "Peak", "Compactions", "Cache", "Stuck")


def cells(group: Group) -> tuple[str, ...]:
    return (
        f"{group.sessions:,}",
        UNKNOWN if group.score is None else f"{group.score:.0f}",
        percent(group.peak),
        f"{group.compactions:,}",
        percent(group.cache_hit_rate),
        f"{group.stuck_episodes:,}",
    )


def active_weeks(trends: Trends) -> list[Group]:
    return [week for week in trends.weeks if week.sessions]


def project_labels(projects: Sequence[Group]) -> list[str]:
    """A project's name, with as many folders above it as tell it from the others."""
    paths = [project.name.split("/") for project in projects]
    uses = Counter(tuple(path[-depth:]) for path in paths for depth in range(1, len(path) + 1))

    def label(path: list[str]) -> str:
        ends = (path[-depth:] for depth in range(1, len(path)))
        return "/".join(next((end for end in ends if uses[tuple(end)] == 1 and end[-1]), path))

    return [label(path) or project_name(None) for path in paths]


def verdict(trends: Trends) -> str:
    span = f"the last {trends.recent_days} days"
    if trends.worsening:
        return f"Worse in {span} than before:"
    if trends.compared:
        return f"Nothing is clearly worse in {span} than before."
    return f"Too few sessions to compare {span} with the time before."
