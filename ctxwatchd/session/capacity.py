"""A session's window, and the limit at which it compacts or overflows, from the best evidence at hand."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeAlias

LimitSource: TypeAlias = Literal["setting", "transcript", "agent-setting", "learned", "table", "default"]

DEFAULT_WINDOW = 200_000
_KNOWN_WINDOWS = (200_000, 1_000_000, 2_000_000)
_AGREEMENT = 0.03  # agents compact at the first request past the trigger, so sizes scatter a little
_OVERSHOOT = 1.05  # and one reading can lie past the trigger without disproving it


class Trigger(NamedTuple):
    """An agent compacts at the lowest of three sizes. The default never compacts."""

    share: float = 1.0
    reserve: int = 0
    cap: int | None = None
    unshared: int = 0  # tokens that are set aside before the share is taken

    def at(self, window: int) -> int:
        # A reserve meant for large windows would leave nothing of a small one.
        shared, unreserved = (max(window - kept, window // 2) for kept in (self.unshared, self.reserve))
        return max(1, min(int(shared * self.share), unreserved, self.cap or window))


class Capacity(NamedTuple):
    window: int
    limit: int
    source: LimitSource
    assumed: bool = False  # the limit rests on a window for which there is no evidence


def choose_window(candidates: Sequence[tuple[int | None, LimitSource]], peak: int) -> tuple[int, LimitSource]:
    """The first candidate, unless a reading disproves it. The user's setting always stands."""
    window, source = next(((size, source) for size, source in candidates if size), (DEFAULT_WINDOW, "default"))
    if peak > window and source != "setting" and (source != "transcript" or peak > window * _OVERSHOOT):
        return next((size for size in _KNOWN_WINDOWS if size >= peak), peak), "learned"
    return window, source


def choose_limit(
    window: int,
    window_source: LimitSource,
    candidates: Sequence[tuple[int | None, LimitSource]],
    passed: Callable[[int], bool],
) -> Capacity:
    """The first candidate that the session has not `passed`; the window when it has passed them all."""
    disproved = False
    for size, source in candidates:
        if not size:
            continue
        if source != "setting" and size < window and passed(size):
            disproved = True
            continue
        # A trigger from the table is derived from the window, so it takes the window's source.
        return Capacity(
            window, min(size, window), "learned" if disproved else window_source if source == "table" else source
        )
    return Capacity(window, window, "learned" if disproved else window_source)


def has_passed(limit: int, peak: int, survived: int) -> bool:
    """`peak` is the highest reading; `survived` the highest that a further request followed without a compaction."""
    return peak > limit * _OVERSHOOT or survived > limit * (1 + _AGREEMENT)


def agreed_trigger(sizes: Sequence[int]) -> int | None:
    """The real trigger, once two automatic compactions agree on it. Newer ones count first."""
    for index in range(len(sizes) - 1, 0, -1):
        for earlier in reversed(sizes[:index]):
            if abs(sizes[index] - earlier) <= _AGREEMENT * earlier:
                return min(sizes[index], earlier)
    return None
