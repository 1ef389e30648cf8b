import json

from ctxwatchd.notes.render.checkpoint import render_checkpoint
from tests.support.claude import Transcript
from tests.support.notes import note_of

RED = "FAILED tests/test_cart.py::test_total - assert 1 == 2\n1 failed"


def checkpoint_of(transcript):
    found = transcript.survey()
    return json.loads(render_checkpoint(found.session, found.view, now="2026-01-05T10:00:00Z"))


def test_what_was_not_observed_is_null():
    found = checkpoint_of(Transcript().turn("Explain the cart module."))

    assert found["spec"] == {
        "title": "Explain the cart module.",
        **dict.fromkeys(("taskStatuses", "currentPhase", "acceptanceCriteria")),
    }
    assert [found["quality"][kind]["passed"] for kind in ("lint", "format", "typecheck", "tests")] == [None] * 4
    assert found["quality"]["lastScore"] is None
    assert set(found["tdd"].values()) == {None}
    assert (found["version"], found["context"]["preservedAt"]) == (1, "2026-01-05T10:00:00Z")


def test_the_plan_tasks_and_checks_are_recorded():
    plan = "# Coupons\n\n## Acceptance criteria\n- [ ] Codes expire\n- Totals never go negative\n\n## Notes\n- None"
    transcript = Transcript().prompt("Plan it.").call("ExitPlanMode", {"plan": plan}).result("Approved.")
    transcript.todos(Add_table="completed", Write_form="pending").shell("ruff check .").shell("pytest", RED, code=1)

    found = checkpoint_of(transcript)

    assert (found["spec"]["title"], found["spec"]["currentPhase"]) == ("Coupons", "implementation")
    assert found["spec"]["acceptanceCriteria"] == ["Codes expire", "Totals never go negative"]
    assert [(task["id"], task["status"]) for task in found["spec"]["taskStatuses"]] == [
        ("1", "completed"),
        ("2", "pending"),
    ]
    assert (found["quality"]["lint"]["passed"], found["quality"]["tests"]["passed"]) == (True, False)
    assert found["quality"]["lastScore"] == 50


def test_the_test_cycle_follows_the_order_of_runs_and_edits():
    transcript = Transcript().prompt("Add totals.").edit("/shop/tests/test_cart.py").shell("pytest", RED, code=1)
    assert checkpoint_of(transcript)["tdd"] == {"phase": "red", "iteration": 1, "score": None, "compliant": None}
    assert "tests failed (`pytest`)" in note_of(transcript)

    transcript.edit("/shop/cart.py").shell("pytest", "1 passed")
    assert checkpoint_of(transcript)["tdd"] == {"phase": "green", "iteration": 1, "score": 100, "compliant": True}

    assert checkpoint_of(transcript.edit("/shop/cart.py"))["tdd"]["phase"] == "refactor"

    transcript.edit("/shop/tests/test_tax.py").shell("pytest", "2 passed")
    assert checkpoint_of(transcript)["tdd"] == {"phase": "green", "iteration": 2, "score": 50, "compliant": False}
