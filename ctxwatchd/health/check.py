"""The health check: where the context went, what still fits, and the one thing to do next."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from ctxwatchd.health.breakdown import break_down
from ctxwatchd.session.advice import Advice, advise
from ctxwatchd.session.caveats import CAVEATS
from ctxwatchd.session.metrics.signs import unobservable
from ctxwatchd.session.moment import Explanation
from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View, basis_of, level_of
from ctxwatchd.settings.model import Settings
from ctxwatchd.text.clean import clip

_ERROR_CHARS = 100
_TYPICAL_LARGE_READ = 8_000  # tokens; about 600 lines of code


class FileRead(Struct, frozen=True):
    path: str | None
    tokens: int
    lines: int | None
    reads: int


class Parts(Struct, frozen=True):
    """Tokens. They add up to `tokens + pending_tokens`."""

    system_overhead: int
    conversation: int
    large_reads: int
    other_tools: int


class Check(Struct, frozen=True, kw_only=True):
    """What `check --json` adds to the view."""

    parts: Parts | None  # None for a figure that the user gave
    large_files: tuple[FileRead, ...]
    remaining: int
    large_reads_left: int
    advice: Advice
    dropped_facts: tuple[str, ...]
    caveats: tuple[str, ...]
    project_warning: str | None


def with_tokens(session: Session, view: View, settings: Settings, tokens: int) -> View:
    """The view as it would be with a context of this size."""
    basis = basis_of(view, settings)
    percent = round(100 * tokens / basis, 1)
    return replace(
        view,
        tokens=tokens,
        tokens_source="reported",
        pending_tokens=0,
        percent=percent,
        level=level_of(percent, settings.thresholds),
        turns_left=0 if percent >= 100 else session.gauge.turns_in(basis - tokens),
        just_compacted=False,
        estimated_from=None,
        usage_missing=False,
    )


def exit_status(view: View, settings: Settings) -> int:
    """By the exact share: 49.96% is below 50%, though it is shown as that."""
    percent = view.percent if view.percent >= 100 else 100 * view.total / basis_of(view, settings)
    thresholds = settings.thresholds
    return 2 if percent < thresholds.caution else 3 if percent <= thresholds.full_save else 4


def build_check(
    session: Session, view: View, settings: Settings, *, given: bool = False, project_warning: str | None = None
) -> Check:
    """With `given`, the view's size came from `with_tokens`, so the transcript cannot explain it."""
    parts, files = (None, ()) if given else _parts(session, view.total)
    remaining = 0 if view.percent >= 100 else max(0, basis_of(view, settings) - view.total)
    reads = sum(file.reads for file in files)
    large_read = max(1, sum(file.tokens for file in files) // reads) if reads else _TYPICAL_LARGE_READ
    return Check(
        parts=parts,
        large_files=files,
        remaining=remaining,
        large_reads_left=remaining // max(large_read, _TYPICAL_LARGE_READ),
        advice=advise(session, view, settings),
        dropped_facts=tuple(fact.name for fact in session.ledger.still_dropped(session.failures.open())),
        caveats=tuple(_caveats(view, sees_results=given or not unobservable(session))),
        project_warning=project_warning or None,
    )


def explanation_text(explanations: list[Explanation]) -> str:
    """For `check --explain`: each failed call, and what was made of it."""
    lines, last = [], None
    for line, call, ruling, why, error in explanations:
        if (line, call) != last and call:
            lines.append(f"line {line}: {call}")
        last = line, call
        lines += [f"  {clip(error, _ERROR_CHARS)}"] if error and ruling in ("counts", "does not count") else []
        about = f" ({clip(error, _ERROR_CHARS // 2)})" if error and ruling in ("solved", "not solved") else ""
        lines.append(f"  {ruling}{about}: {why}" if call else f"line {line}: {ruling.upper()}: {why}")
    return "\n".join(lines) or "No call has failed in this session."


def _parts(session: Session, total: int) -> tuple[Parts, tuple[FileRead, ...]]:
    contents = session.metrics.contents
    split = break_down(session, contents.sizes, total)
    # After old results were cleared, the reads still listed can exceed what is left of them.
    listed = sum(read.size for read in contents.large_reads)
    scale = min(split.scale, split.documents / listed) if listed else 0
    files: dict[str | int, FileRead] = {}
    for read in contents.large_reads:
        key = read.path or read.line
        known = files.get(key) or FileRead(read.path or None, 0, None, 0)
        ranges = {other.digest: other.lines for other in contents.large_reads if (other.path or other.line) == key}
        lines = sum(ranges.values())
        files[key] = FileRead(known.path, known.tokens + int(read.size * scale), lines or None, known.reads + 1)
    large = sum(file.tokens for file in files.values())
    parts = Parts(split.overhead, split.messages, large, split.calls + split.documents + split.outputs - large)
    return parts, tuple(sorted(files.values(), key=lambda file: -file.tokens))


def _caveats(view: View, *, sees_results: bool) -> Iterator[str]:
    if view.transcript and view.agent in CAVEATS:
        yield CAVEATS[view.agent]
    if view.estimated_from:
        how = "with tiktoken" if view.estimated_from == "tiktoken" else "from the length of the text"
        if view.usage_missing:
            why = "recent replies carry no token figures"
        elif view.just_compacted:
            why = "the agent has not reported a size since it compacted"
        else:
            why = "the transcript holds no current token figure"
        yield f"The total is an estimate, counted {how}: {why}."
    if not sees_results:
        yield "This agent does not record tool results, so the real size is larger."
    if view.limit_assumed:
        yield "The window is assumed. Set gauge.window if yours differs."
    causes = {
        "malformed": "malformed",
        "oversized": "too long",
        "faulty": "unreadable",
        "unknown": "of an unknown kind",
    }
    skipped = ", ".join(f"{view.skipped[cause]:,} {word}" for cause, word in causes.items() if view.skipped.get(cause))
    if view.partial:
        yield f"Only part of the transcript was read{f' (lines skipped: {skipped})' if skipped else ''}."
    elif skipped:
        yield f"Lines skipped: {skipped}."
