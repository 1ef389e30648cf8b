"""Which session carries on which: after a note was handed over, or after the agent's own fork."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from ctxwatchd.text.times import epoch_of

_COARSE_SECONDS = 2  # the clocks of programs and of a file system do not quite agree


class Thread(Struct):
    """What one transcript shows of it. Times are ISO 8601."""

    continues: str = ""  # a session's id
    since: str = ""
    continued_in: str = ""  # as the client itself says, when it sends a session to the background
    declined: str = ""  # the session whose note a hook brought, when the user asked for something else
    root: str = ""  # equal in a session and its forks
    opened: str = ""
    worked: str = ""  # the last prompt, reply or call


class Link(NamedTuple):
    continues: str | None = None
    continued_by: str | None = None


def links(threads: Iterable[tuple[str, Thread]], born: Callable[[str], float]) -> dict[str, Link]:
    """By session id. `born` tells when a session's file was made. One that works on is no longer continued."""
    known = dict(threads)
    parents = {own: (one.continues, epoch_of(one.since)) for own, one in known.items() if one.continues}
    families: dict[str, list[str]] = {}
    for own, thread in known.items():
        families.setdefault(thread.root, []).append(own)
    for family in (family for root, family in families.items() if root and len(family) > 1):
        family.sort(key=lambda own: (known[own].opened, born(own)))
        for parent, child in pairwise(family):
            parents[child] = parent, max(epoch_of(known[child].opened), born(child))
    found = {child: Link(parent) for child, (parent, _) in parents.items()}
    for child, (parent, since) in sorted(parents.items(), key=lambda pair: pair[1][1]):
        if parent in known and _has_rested(known[parent], known[child], since):
            found[parent] = Link(found.get(parent, Link()).continues, child)
    for parent, child in ((own, one.continued_in) for own, one in known.items() if one.continued_in not in ("", own)):
        found[parent] = found.get(parent, Link())._replace(continued_by=child)
        found[child] = found.get(child, Link())._replace(continues=parent)
    return found


def _has_rested(parent: Thread, child: Thread, since: float) -> bool:
    if not (parent.worked and child.worked):  # an agent that records no times
        return True
    worked = epoch_of(parent.worked)
    return worked <= since + _COARSE_SECONDS and (
        worked < epoch_of(child.worked) or not parent.root or parent.root != child.root
    )
