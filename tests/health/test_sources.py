from pathlib import Path

import pytest

from ctxwatchd.errors import UserError
from ctxwatchd.health.importing import Import
from ctxwatchd.health.sources import find_sources
from ctxwatchd.settings.model import Settings
from tests.support import recordings

ONE_OF_EACH = {name.partition("/")[0]: name for name in recordings.NAMES}


def imported(*given):
    results = Import(find_sources(given, Settings()), Settings(), again=True).run()
    return {result.report.agent for result in results if result.report}


def test_every_agent_is_found_in_the_home_and_in_a_copy_of_it(home):
    for name in ONE_OF_EACH.values():
        recordings.install(name)
        recordings.install(name, home / "backup" / recordings.expected(name)["root"])

    assert imported() == imported(home / "backup") == set(ONE_OF_EACH)


@pytest.mark.parametrize("agent", ONE_OF_EACH)
def test_a_single_file_can_be_named(agent):
    assert imported(recordings.install(ONE_OF_EACH[agent])) == {agent}


def test_a_named_file_that_is_no_transcript_is_refused():
    Path("notes.txt").write_text("Milk.\n")

    with pytest.raises(UserError, match="holds no session"):
        imported(Path("notes.txt"))
