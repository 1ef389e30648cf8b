"""Copilot keeps its task list in an SQL table. This follows the usual statements on it; none is ever run."""

import re
from collections.abc import Iterator

from msgspec import Struct, field

from ctxwatchd.agents.common.tools import status_of
from ctxwatchd.events import Event, Plan, Todo, TodoStatus
from ctxwatchd.text.clean import digest

_MAX_QUERY_CHARS = 100_000
_MAX_TASKS = 100
_TOKEN = re.compile(r"""'(?>(?:[^']++|'')*)'?|"[^"]*+"?|--[^\n]*+|\w++|\S""")


class Todos(Struct):
    # By a digest of the id, since the model writes the ids and they may hold any text.
    statuses: dict[str, TodoStatus] = field(default_factory=dict)

    def follow(self, query: str) -> list[Event]:
        tokens = [token for token in _TOKEN.findall(query[:_MAX_QUERY_CHARS]) if not token.startswith("--")]
        words = [token if token[0] in "'\"" else token.lower() for token in tokens]
        tasks = [task for statement in _split(words, ";") for task in self._statement(statement) if self._note(task)]
        return [Plan(tuple(tasks), merge=True)] if tasks else []

    def _note(self, task: Todo) -> bool:
        if task.id not in self.statuses and (not task.text or len(self.statuses) >= _MAX_TASKS):
            return False
        if task.status == "dropped":
            self.statuses.pop(task.id, None)
        else:
            self.statuses[task.id] = task.status or self.statuses.get(task.id, "pending")
        return True

    def _statement(self, words: list[str]) -> list[Todo]:
        if "todos" not in words[:5]:
            return []
        rest = words[words.index("todos") + 1 :]
        if words[0] in ("insert", "replace"):
            return [task for task in _inserted(rest) if "ignore" not in words[:3] or task.id not in self.statuses]
        body, condition = (
            (rest[: rest.index("where")], rest[rest.index("where") + 1 :]) if "where" in rest else (rest, [])
        )
        if words[0] == "delete":
            return [Todo(task_id, status="dropped") for task_id in self._chosen(condition)]
        if words[0] == "update":
            values = {part[0]: _value(part[2:]) for part in _split(body[1:], ",") if part}
            title, status = values.get("title", ""), status_of(values.get("status"))
            return [Todo(task_id, title, status) for task_id in self._chosen(condition)] if title or status else []
        return []

    def _chosen(self, condition: list[str]) -> list[str]:
        """The tasks that a WHERE clause picks. One that is not understood picks none."""
        chosen = list(self.statuses)
        for test in _split(condition, "and") if condition else ():
            operator = "".join(word for word in test[1:] if word[0] not in "'\"(),")
            values = [_value([word]) for word in test if word[0] in "'\""]
            if test[:1] not in (["id"], ["status"]) or operator not in ("=", "in", "!=", "<>", "notin"):
                return []
            wanted = [digest(value) if test[0] == "id" else status_of(value) for value in values]
            matches = operator in ("=", "in")
            chosen = [key for key in chosen if ((key if test[0] == "id" else self.statuses[key]) in wanted) == matches]
        return chosen


def _inserted(words: list[str]) -> Iterator[Todo]:
    if "values" not in words:
        return
    at = words.index("values")
    columns = [word for word in words[:at] if word.isidentifier()] or ["id", "title", "description", "status"]
    for group in _split(words[at + 1 : words.index("on") if "on" in words else None], ","):
        row = dict(zip(columns, map(_value, _split(group[1:-1], ",")), strict=False))
        if title := row.get("title"):
            yield Todo(digest(row.get("id") or title), title, status_of(row.get("status")) or "pending")


def _split(words: list[str], separator: str) -> list[list[str]]:
    """At separators outside parentheses."""
    parts: list[list[str]] = [[]]
    depth = 0
    for word in words:
        depth += (word == "(") - (word == ")")
        if word == separator and depth <= 0:
            parts.append([])
        else:
            parts[-1].append(word)
    return parts


def _value(words: list[str]) -> str:
    """A literal; empty for any other expression."""
    return words[0][1:-1].replace("''", "'") if len(words) == 1 and words[0][0] in "'\"" else ""
