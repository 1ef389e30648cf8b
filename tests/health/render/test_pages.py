import re
from html.parser import HTMLParser

import pytest
from msgspec.structs import replace

from ctxwatchd.health.render.pages import report_page, trends_page
from ctxwatchd.health.trends import scorecard_of, trends_of
from ctxwatchd.settings.sections import Health
from tests.support.claude import Transcript
from tests.support.health import NOW, report, stuck

HOSTILE = '"><img src=x onerror=alert(1)><script>{{7*7}}'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def made():
    transcript = Transcript(f"/home/dev/{HOSTILE}", model=HOSTILE).turn(tokens=150_000).compact()
    return replace(report(stuck(transcript.prompt("Fix it."))), session_id=HOSTILE, agent=HOSTILE)


@pytest.fixture(params=["report", "trends"])
def html(request, made):
    if request.param == "report":
        return report_page(made)
    return trends_page(trends_of([scorecard_of(made)], Health(), weeks=12, now=NOW))


def test_a_name_containing_html_stays_text(html):
    page = Page(html)

    assert page.text.count(HOSTILE) >= 2
    assert not {"script", "img"} & {tag for tag, _ in page.elements}


def test_a_page_loads_nothing_and_has_a_dark_theme(html):
    links = [
        value for _, attrs in Page(html).elements for name, value in attrs.items() if name.endswith(("src", "href"))
    ]

    assert links == ["data:,"]
    assert not re.search(r"https?:|url\(|@import", html)
    assert "prefers-color-scheme: dark" in html


def test_the_chart_marks_compactions_and_stuck_episodes(made):
    groups = [attrs.get("class") for tag, attrs in Page(report_page(made)).elements if tag == "g"]

    assert [groups.count(name) for name in ("curve", "compaction", "stuck")] == [1, 1, 1]


def test_an_empty_history_gives_a_page():
    assert "0 sessions" in trends_page(trends_of([], Health(), weeks=12, now=NOW))
