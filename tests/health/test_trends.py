import random
from datetime import timedelta, timezone

from ctxwatchd.health.render.rows import project_labels
from ctxwatchd.health.trends import Group, Scorecard, trends_of
from ctxwatchd.settings.sections import Health
from tests.support.health import NOW  # a Wednesday


def entry(days_ago, **figures):
    defaults = {"agent": "codex", "project": "/p/shop", "score": 90, "peak": 50.0, "requests": 50}
    return Scorecard(updated=(NOW - timedelta(days=days_ago)).isoformat(), **defaults | figures)


def trends(entries, weeks=12, now=NOW):
    return trends_of(entries, Health(), weeks=weeks, now=now)


def test_sessions_are_summed_by_week_project_and_agent():
    made = trends(
        [
            entry(0, score=80, peak=90.0, compactions=2, cache=90.0, stuck=1),
            entry(2, score=100, peak=30.0, agent="pi"),
            entry(14, project="/p/blog", cache=50.0),
        ]
    )

    assert made.weeks == (
        Group("2026-02-16", 1, 90.0, 50.0, 0, 50.0, 0),
        Group("2026-02-23", 0, None, None, 0, None, 0),
        Group("2026-03-02", 2, 90.0, 60.0, 2, 90.0, 1),
    )
    assert [(group.name, group.sessions) for group in made.projects] == [("/p/shop", 2), ("/p/blog", 1)]
    assert [(group.name, group.score) for group in made.agents] == [("codex", 85.0), ("pi", 100.0)]


def test_short_sessions_with_cold_caches_neither_drag_the_rate_down_nor_make_it_worse():
    made = trends([entry(day, cache=96.0) for day in range(40)] + [entry(0, cache=0.0, requests=1)] * 40)

    assert (made.total.cache_hit_rate, made.worsening) == (94.1, ())


def test_the_span_ends_at_the_newest_session():
    assert trends([entry(300), entry(301), entry(500)]).total.sessions == 2


def test_weeks_follow_the_local_calendar():
    sunday_night = Scorecard(updated="2026-03-01T23:30:00Z", agent="pi", score=90, peak=1)

    assert trends([sunday_night]).weeks[0].name == "2026-02-23"
    assert trends([sunday_night], now=NOW.astimezone(timezone(timedelta(hours=2)))).weeks[0].name == "2026-03-02"


def test_a_time_in_the_future_or_in_no_format_does_not_hide_the_rest():
    assert trends([entry(1), entry(-9_000), Scorecard(updated="soon", agent="pi", score=1, peak=1)]).total.sessions == 2


def test_it_says_what_is_getting_worse_and_where():
    steady = [entry(day, cache=95.0) for day in range(60) for _ in range(10)]
    blog = [entry(day, project="/p/blog", cache=60.0 if day < 14 else 95.0) for day in range(60)]

    assert [change.text for change in trends(steady + blog).worsening] == ["In blog, cache hits fell from 95% to 60%."]


def test_improvement_and_a_handful_of_sessions_are_not_called_worse():
    assert trends([entry(day, score=95 if day < 14 else 60) for day in range(60)]).worsening == ()
    few = trends([entry(0, score=10), entry(1, score=10), *(entry(day) for day in range(20, 40))])
    assert (few.worsening, few.compared) == ((), False)


def test_noise_is_rarely_called_worse():
    rng = random.Random(1)

    def history():
        return [
            entry(
                rng.randrange(80),
                project=f"/p/{rng.randrange(4)}",
                score=rng.randint(70, 100),
                peak=rng.uniform(5, 100),
                stuck=int(rng.random() < 0.2),
            )
            for _ in range(150)
        ]

    assert sum(bool(trends(history()).worsening) for _ in range(60)) <= 5


def test_projects_of_one_name_are_told_apart():
    projects = trends([entry(0, project=name) for name in ("/a/shop", "/b/shop", "/b/blog", None)]).projects

    assert set(project_labels(projects)) == {"a/shop", "b/shop", "blog", "no project"}
