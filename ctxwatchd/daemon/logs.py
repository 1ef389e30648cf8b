"""Sets up the log: readable on a terminal, JSON otherwise. It never holds transcript text."""

import logging
import os
import sys
import traceback

import structlog


def configure_logging(level: str) -> None:
    renderer: structlog.typing.Processor = structlog.processors.JSONRenderer()
    if sys.stderr.isatty():
        # The default formatter would print local variables, which here hold transcript text.
        renderer = structlog.dev.ConsoleRenderer(
            colors=not os.environ.get("NO_COLOR"), exception_formatter=structlog.dev.plain_traceback
        )
    structlog.configure(
        processors=[structlog.processors.add_log_level, structlog.processors.TimeStamper(fmt="iso"), renderer],
        wrapper_class=structlog.make_filtering_bound_logger(logging.getLevelNamesMapping()[level.upper()]),
        logger_factory=structlog.WriteLoggerFactory(_Stderr()),  # type: ignore[arg-type]
    )


def origin_of(error: BaseException) -> str:
    """The exception's type and place, without its message, which could quote a transcript."""
    frames = traceback.extract_tb(error.__traceback__)
    return type(error).__name__ + (f" at {os.path.basename(frames[-1].filename)}:{frames[-1].lineno}" if frames else "")


class _Stderr:
    """A log on a full disk or a closed pipe must not take the daemon with it."""

    def write(self, text: str) -> None:
        try:
            os.write(2, text.encode("utf-8", "replace"))
        except OSError:
            return

    def flush(self) -> None: ...
