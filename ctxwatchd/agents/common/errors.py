"""API failures, for agents that record only the provider's message."""

import re

from ctxwatchd.events import Event, Overflow, TurnEnd

_SEARCHED_CHARS = 2_000
_SMALLEST_WINDOW = 2_000
_ROOM = r"(?:context|prompt|input|model|sequence)[_ ](?:token )?(?:length|window|size|limit|len)"
_TOO_LONG = re.compile(
    r"(?:prompt|input|conversation|context)[_ ](?:is )?too[_ ]long|prompt exceeds max"
    rf"|{_ROOM}[_ ]?(?:is |was |has been )?(?:exceeded|reached|overflow)|context window exceeds|contextwindowexceeded"
    rf"|(?:exceed(?:s|ed|ing)?|(?:longer|greater|larger|more) than|reached its)[ _](?:[\w'’-]{{1,20}} ){{0,4}}{_ROOM}"
    r"|maximum (?:context|prompt) length|token count[^\n]{0,40}exceeds the (?:maximum|limit)"
    r"|reduce the length of the (?:messages|prompt)|range of input length|configured context size"
    r"|input tokens exceed|context (?:the )?overflow|tokens \+ `max_new_tokens` must be"
)
# An allowance of tokens a minute is refused in much the same words.
_THROTTLED = re.compile(r"rate[_ ]?limit|per (?:min|day)|\btp[md]\b|throttl|too many requests")
_FIGURE = r"(\d{1,3}(?:,\d{3}){1,2}|\d{4,9})(?!\d| \+)"
_NAMED = re.compile(
    rf"> {_FIGURE}|<= {_FIGURE}|\[1, ?{_FIGURE}]|n_ctx\W{{1,4}}{_FIGURE}|{_FIGURE} maximum context"
    rf"|(?:{_ROOM}|tokens allowed|(?:the|configured) limit)(?: is| of|:)?(?: only)? \(?{_FIGURE}"
)
_OF_THE_REQUEST = re.compile(r"(?:^|[^a-z ] ?|the |your |requested )(?:input|prompt) (?:token )?(?:length|size)$")


def failure_events(message: str, *, overflow: bool = False) -> list[Event]:
    """The turn's end, after an overflow if the message says that the request was too long."""
    end = TurnEnd(error=message or "The request failed.")
    return [overflow_in(message), end] if overflow or is_overflow(message) else [end]


def is_overflow(message: str) -> bool:
    start = message[:_SEARCHED_CHARS].lower()
    return bool(_TOO_LONG.search(start)) and not _THROTTLED.search(start)


def overflow_in(message: str) -> Overflow:
    """With the window that the message names, if it does. Many name the size of the request too."""
    start = message[:_SEARCHED_CHARS].lower().replace("\\u003e", ">").replace("&gt;", ">")
    for found in _NAMED.finditer(start):
        figure = found.lastindex or 0
        words = start[max(0, found.start() - 12) : found.start(figure)].rstrip(" (:").removesuffix(" of")
        size = int(found[figure].replace(",", ""))
        if size >= _SMALLEST_WINDOW and not _OF_THE_REQUEST.search(words.removesuffix(" is")):
            return Overflow(size)
    return Overflow()
