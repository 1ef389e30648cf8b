"""Sessions that stop, and the hooks of those that follow."""

import json

from tests.support.claude import Transcript
from tests.support.daemon import AgentProcess
from tests.support.programs import ctxwatchd, wait_for


def at_work(project, task):
    return Transcript(project).prompt(task).edit(f"{project}/cart.py").call("Bash", {"command": "make migrate"})


def earn_note(session):
    for _ in range(10):
        session.turn()
    return session


def crash(daemon, session):
    agent = AgentProcess(session)
    daemon.session(session, pid=agent.process.pid)
    agent.kill()
    wait_for(lambda: daemon.topics(session))
    return session


def note_of(project):
    return (project / "memory/CRASH_CONTEXT.md").read_text()


def start_hook(project, source="startup", session_id="new", **more):
    payload = {
        "hook_event_name": "SessionStart",
        "source": source,
        "session_id": session_id,
        "cwd": str(project),
        **more,
    }
    answer = ctxwatchd("hook", "claude-code", input=json.dumps(payload)).stdout
    return json.loads(answer)["hookSpecificOutput"]["additionalContext"] if answer else ""
