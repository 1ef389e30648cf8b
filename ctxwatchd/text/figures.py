"""Counts, sizes and names as people read them. The quick commands use it, so it imports nothing."""

UNKNOWN = "–"
MOST_TURNS = 50  # that are ever said to be left


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def turns(count: int, kind: str = "") -> str:
    return f"{MOST_TURNS}+ {kind}turns" if count >= MOST_TURNS else counted(count, f"{kind}turn")


def percent(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.0f}%"


def short_tokens(tokens: float) -> str:
    if tokens >= 999_500:
        return f"{tokens / 1e6:.3g}M"
    return f"{tokens / 1e3:.0f}K" if tokens >= 1_000 else f"{tokens:.0f}"


def tail(text: str, width: int) -> str:
    """The end of a path, which says more than its start."""
    if len(text) <= width:
        return text
    end = text[1 - width :]
    return "…" + end[max(0, end.find("/")) :]


def project_name(project: str | None) -> str:
    return (project.rstrip("/").rpartition("/")[2] or project) if project else "no project"


def short_id(session_id: str) -> str:
    """Long enough to differ where ids begin with a time, as Codex's and OpenCode's do."""
    return session_id[:13]
