import msgspec

from ctxwatchd import events as ev
from ctxwatchd.agents.registry import recognise
from ctxwatchd.reading.reader import Reader
from ctxwatchd.session.calls import Call, Edit
from ctxwatchd.session.corrections import repeated_corrections
from ctxwatchd.session.failures.diagnosis import Failure
from ctxwatchd.session.failures.records import Verdict
from ctxwatchd.session.ledger.audit import Audit
from ctxwatchd.session.ledger.ledger import Ledger
from ctxwatchd.session.moment import Moment
from ctxwatchd.settings.model import Settings
from tests.support.claude import Transcript
from tests.support.notes import busy, ledger_of


def dropped(transcript):
    session = transcript.survey().session
    return [fact.name for fact in session.ledger.still_dropped(session.failures.open())]


def test_an_audit_counts_and_names_what_a_summary_lost_until_it_is_settled():
    transcript = Transcript().prompt("Never touch the billing schema.").todos(Write_coupon_form="pending")
    transcript.edit("/shop/cart.py").edit("/shop/tax.py").compact(
        "The billing schema must never be touched. See cart.py."
    )

    assert ledger_of(transcript).audits == [Audit(transcript.lines, total=4, kept=2, rules_lost=0)]
    assert dropped(transcript) == ["task: Write coupon form", "file: /shop/tax.py"]
    assert dropped(transcript.todos(Write_coupon_form="completed")) == ["file: /shop/tax.py"]


def test_decisions_say_who_made_them_and_leave_out_guesses_and_diagnoses():
    transcript = Transcript().prompt("Fix totals.").say("Maybe the problem is that `tax_rate` is cached somewhere.")
    transcript.say("The issue is that `round_total` uses floats instead of decimals.")
    transcript.say("I'll keep prices in cents instead of floats, because sums must be exact.")
    transcript.call("AskUserQuestion", {})
    transcript.result("ok", toolUseResult={"answers": {"Round how?": "Half up"}})

    assert [(one.by, one.line, one.text) for one in ledger_of(transcript).decisions()] == [
        ("user", 6, "Round how? → Half up"),
        ("agent", 4, "I'll keep prices in cents instead of floats, because sums must be exact."),
    ]


def test_a_correction_that_had_to_be_repeated_is_reported():
    transcript = Transcript().prompt("Don't edit the generated client files.").edit("/gen.py").reply()
    transcript.prompt("I told you, leave the generated client alone")

    assert [(one.text, one.lines) for one in repeated_corrections(transcript.survey().session)] == [
        ("I told you, leave the generated client alone", (1, 5))
    ]


def test_routine_and_resent_prompts_are_no_corrections():
    transcript = Transcript().prompt("Never edit the generated client.").prompt("Never edit the generated client.")
    for text in ("continue", "commit", "run the tests and push the branch") * 2:
        transcript.prompt(text).shell("make").reply()

    assert list(repeated_corrections(transcript.survey().session)) == []


def test_where_no_results_are_recorded_edits_count_and_checks_stay_unknown():
    ledger, at, result = Ledger(), Moment(Settings()), ev.ToolResult("1", outcome="unknown")

    ledger.on_result(Call("1", "Edit", "edit", "a.py", "", 1, 1, (Edit("a.py", "", ""),)), result, Verdict(), at)
    ledger.on_result(Call("2", "Shell", "shell", "pytest", "", 2, 1), result, Verdict(), at)

    assert list(ledger.work.files) == ["a.py"]
    assert ledger.checks.last["tests"].passed is None


def test_the_state_is_the_same_across_restarts():
    transcript = Transcript().turn("Never touch the billing schema.")
    saved = b""
    for _ in range(6):
        busy(transcript, 40).shell("pytest", "FAILED t.py::test_a", code=1).compact("Pending Tasks:\n- more")
        reader = Reader(recognise(transcript.path), transcript.path, Settings())
        reader.restore(saved)
        reader.read_to_end()
        reader.session.ledger.open_facts([])  # asking fills caches, which must change nothing
        saved = reader.save()

    whole = ledger_of(transcript)
    whole.open_facts([])
    assert reader.session.ledger == whole


def test_the_state_stays_bounded_over_100_000_events():
    ledger, at = Ledger(), Moment(Settings())
    for number in range(1_000):
        filler = f"about item_{number} " * (1 + number % 12)
        ledger.on_prompt(f"Never change {filler}", at)
        ledger.on_reply(f"The cause is {filler}", at)
        ledger.on_plan(ev.Plan((ev.Todo(str(number), filler, "completed"),), merge=True), at)
        edit = Call("1", "Edit", "edit", filler, "", 1, 1, (Edit(f"/src/file_{number}.py", "", ""),))
        shell = Call("2", "Bash", "shell", f"pytest {number} && git commit", "", 1, 1)
        reads = [(Call("3", "Read", "read", f"/src/{number}/{part}.py", "", 1, 1), None) for part in range(45)]
        for call, failure in (*reads, (edit, None), (shell, None), (shell, Failure(str(number), filler))):
            ledger.on_call(call, at)
            ledger.on_result(call, ev.ToolResult(call.id, f"[main {number:07d}] subject"), Verdict(failure), at)
        ledger.on_turn_end(ev.TurnEnd(), at)
        if number % 100 == 0:
            ledger.audit(f"- {filler}\n" * 1_000, [], at)

    assert len(msgspec.msgpack.encode(ledger)) < 100_000
