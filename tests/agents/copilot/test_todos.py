import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxwatchd.agents.copilot.todos import Todos

SCHEMA = "CREATE TABLE todos (id PRIMARY KEY, title, description, status DEFAULT 'pending', updated_at)"
START = """INSERT INTO todos (id, title, description) VALUES
  ('a', 'Parse (CSV), it''s first', 'x; y'), ('b', 'Test', NULL), ('c', 'Document', '');"""


def followed(*queries):
    todos, tasks = Todos(), {}
    for task in (task for query in queries for plan in todos.follow(query) for task in plan.tasks):
        text, status = tasks.get(task.id, ("", ""))
        tasks[task.id] = task.text or text, task.status or status
    return sorted(task for task in tasks.values() if task[1] != "dropped")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM todos",
        "UPDATE todos SET status = 'done', updated_at = datetime('now') WHERE id = 'a'",
        "update todos set status='in_progress' where id in ('a','c');",
        "UPDATE todos SET status = 'done'",
        "UPDATE todos SET title = 'Test more' WHERE id != 'a' AND id <> 'c'",
        "UPDATE todos SET status='done' WHERE id='a'; -- then\nDELETE FROM todos WHERE status = 'done'",
        "INSERT OR IGNORE INTO todos (id, title) VALUES ('a', 'Other'), ('d', 'Ship')",
        "INSERT OR REPLACE INTO todos (title, id, status) VALUES ('Redo', 'a', 'done')",
        "UPDATE todos SET status = 'done' WHERE id = 'missing'",
        "DELETE FROM todos",
    ],
)
def test_the_task_list_is_what_sqlite_makes_of_the_statements(query):
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(f"{SCHEMA}; {START} {query}")
        rows = database.execute("SELECT title, replace(status, 'done', 'completed') FROM todos").fetchall()

    assert followed(START, query) == sorted(rows)


@pytest.mark.parametrize("query", ["DELETE FROM todos WHERE title LIKE 'x%'", "DELETE FROM todo_deps"])
def test_a_statement_that_is_not_understood_changes_nothing(query):
    assert followed(START, query) == followed(START)


WORDS = "( ) , ; ' = insert update delete todos values set where and on id 'a'"


@given(st.lists(st.sampled_from(WORDS.split())))
def test_no_query_adds_a_task_without_a_title(words):
    assert all(text for text, _ in followed(START, " ".join(words)))
