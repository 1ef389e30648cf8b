"""Errors which say that something is not there: a program, a file, a module, a symbol, or the text of an edit."""

import re

_NAME = r"([\w./@~+-]{2,160})"
_ABSENT = re.compile(
    rf"command not found: {_NAME}|(?:^|: ){_NAME}: (?:command )?not found(?!:)"
    rf"|[ '\"]{_NAME}['\"]?: (?:\[Errno 2\] )?No such file|or directory: '{_NAME}'"
    rf"|no such file or directory(?::|, \w+) '?{_NAME}"
    rf"|(?:No module named|Cannot find module|has no attribute|cannot import name|issing script:) ['\"]?{_NAME}",
    re.MULTILINE,
)
_NO_FILE = re.compile(r"(?i:file|path) does not exist|[Ff]ile not found|[Nn]o such file|ENOENT")
_SURROUNDINGS = re.compile(
    r"(?i)not found|not recognized|no module named|permission denied|not permitted|read-only file|externally.managed"
    r"|refused|could not resolve|already in use|not installed|not set|(?:terminal|password) is required"
)
_BARRED = re.compile(r"(?i)command not found|is required|not permitted|read-only file|could not resolve")
_CHANGED_SINCE = re.compile(r"(?:modified|changed) since|unexpectedly modified")
_NO_MATCH = re.compile(r"to replace not found|(?:ould not|ailed to) find|[Nn]o match|0 occurrences|does not apply")


def missing_names(error: str) -> list[str]:
    return [found[found.lastindex or 0] for found in _ABSENT.finditer(error)]


def lacks_file(error: str) -> bool:
    """Of a tool that was given a path."""
    return _NO_FILE.search(error, 0, 200) is not None


def file_has_changed(error: str) -> bool:
    """Of an edit: the tool says that the file is not as it was read."""
    return _CHANGED_SINCE.search(error) is not None


def text_is_missing(error: str) -> bool:
    """Of an edit: the text to replace is not in the file."""
    return _NO_MATCH.search(error) is not None


def blames_the_machine(error: str) -> bool:
    """Whether the fault lies in what is installed, allowed or reachable here, and not in the project's code."""
    return _SURROUNDINGS.search(error) is not None


def is_barred(error: str) -> bool:
    """Whether the machine lacks or forbids something, so that trying again is of no use."""
    return _BARRED.search(error) is not None
