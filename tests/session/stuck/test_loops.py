import pytest

from tests.support.work import GREEN, RED, Work


def circle(work, rounds):
    for _ in range(rounds):
        work.read("cart.py").call("search", "total", "cart.py:3").shell("git diff", "+x")
    return work


def test_a_cycle_is_noted_silently_the_second_time_and_alerts_the_third():
    work = circle(Work(), 2)
    assert work.detectors.episodes == []
    assert [repeat.line for repeat in work.detectors.repeats] == [work.line]

    (alert,) = circle(work, 1).detectors.open_alerts()

    assert (alert.kind, alert.line) == ("loop", work.line)
    assert alert.summary == "The same calls (`Read cart.py`, `Search total`, `git diff`) gave the same result 3 times"


def test_a_cycle_alerts_once_and_ends_when_other_work_follows():
    work = circle(Work(), 9)
    assert work.alerts == ["loop"]

    assert work.busy(13).detectors.open_alerts() == []


def test_a_cycle_that_holds_a_call_twice_is_found():
    work = Work()
    for _ in range(3):
        work.read("a.py").read("b.py").read("a.py").read("c.py")

    assert work.alerts == ["loop"]


def test_one_file_read_again_and_again_is_a_loop():
    assert Work().read("a.py").read("a.py").read("a.py").alerts == ["loop"]


def test_the_same_calls_with_other_results_are_no_loop():
    work = Work()
    for number in range(8):
        work.read("cart.py", f"x = {number}").shell("git diff", "+x")

    assert work.detectors.repeats == work.alerts == []


def test_a_prompt_breaks_a_cycle():
    work = Work()
    for _ in range(5):
        circle(work, 1).prompt("Look again.")

    assert work.alerts == []


@pytest.mark.parametrize(
    "step",
    [
        lambda work: work.shell("sleep 10").shell("ls out"),
        lambda work: work.shell("kubectl get pods", "web Pending"),
        lambda work: work.call("poll", "job1", "", "running"),
        lambda work: work.read("build.log"),
        lambda work: work.call("other", "", "ok", name="press_key").call("other", "", "page", name="snapshot"),
        lambda work: work.call("plan", "", "ok").call("plan", "", "ok"),
    ],
)
def test_polling_and_paging_are_no_loop(step):
    work = Work()
    for _ in range(10):
        step(work)

    assert work.alerts == []


def test_running_passing_tests_a_few_times_is_no_loop():
    assert Work().shell("pytest", GREEN).shell("pytest", GREEN).shell("pytest", GREEN).alerts == []


@pytest.mark.parametrize(
    "undo", [lambda work: work.edit(old="b", new="a"), lambda work: work.shell("git checkout cart.py")]
)
def test_an_edit_applied_again_after_being_undone_alerts_the_third_time(undo):
    work = Work().edit(old="a", new="b")
    undo(work.busy(2)).busy(2).edit(old="a", new="b")
    assert work.alerts == []
    assert work.detectors.repeats

    undo(work.busy(2)).busy(2).edit(old="a", new="b")

    assert [alert.summary for alert in work.detectors.alerts()] == ["The same edit to `cart.py` was applied 3 times"]


def test_a_file_written_back_and_forth_is_a_loop():
    work = Work()
    for content in "ababa":
        work.edit(old="", new=content).busy(1)

    assert work.alerts == ["loop"]


def test_a_deliberate_revert_is_no_loop():
    work = Work().edit(old="a", new="b").shell("pytest", GREEN)

    work.edit(old="b", new="a").shell("pytest", RED, 1).edit(old="a", new="b").shell("pytest", GREEN)

    assert work.alerts == []


def test_going_back_and_forth_at_the_users_word_is_no_loop():
    work = Work()
    for _ in range(4):
        work.prompt("Blue.").edit(old="red", new="blue").prompt("No, red.").edit(old="blue", new="red")

    assert work.alerts == []


def test_the_same_edit_in_many_files_or_places_is_batch_work():
    work = Work()
    for name in "abcde":
        work.edit(f"{name}.py", "old", "new")
    for _ in range(5):
        work.edit("long.py", "old", "new")

    assert work.alerts == []


def test_a_loop_and_the_failures_in_it_are_one_alert():
    work = Work()
    for _ in range(6):
        work.edit(old="a", new="b").shell("pytest", RED, 1).edit(old="b", new="a").shell("make", "Error: no a", 2)

    assert len(work.alerts) == 1
