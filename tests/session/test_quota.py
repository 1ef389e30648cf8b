import pytest

from ctxwatchd.session.quota import is_limit, reset_time
from ctxwatchd.text.times import epoch_of, iso_time

SAID_AT = epoch_of("2026-12-30T18:00:00Z")


@pytest.mark.parametrize(
    ("error", "resets_at"),
    [
        ("You're out of extra usage · resets 2pm (America/Denver)", "2026-12-30T21:00:00Z"),
        ("You've hit your limit · resets 11:30am (Asia/Calcutta)", "2026-12-31T06:00:00Z"),
        ("You've hit your limit · resets 12am (UTC)", "2026-12-31T00:00:00Z"),
        ("Weekly limit reached · resets Jan 2 at 9am (Europe/Madrid)", "2027-01-02T08:00:00Z"),
        ("You've hit your usage limit. Try again at Jan 3rd, 2027 3:45 PM.", "2027-01-03T15:45:00Z"),
        ("You've hit your usage limit. Try again in 1 day 2 hours 5 minutes.", "2026-12-31T20:05:00Z"),
        ("Your quota will reset after 3h12m7s.", "2026-12-30T21:12:07Z"),
        ("Claude AI usage limit reached|1798664400", "2026-12-30T21:00:00Z"),
        ("Rate limit reached. Try again in 20 seconds. Limit 30000 messages", "2026-12-30T18:00:20Z"),
        ("Rate limit reached. Retry after 2000 milliseconds", "2026-12-30T18:00:02Z"),
        ("Your limit resets in 1 week and 2 hours", "2027-01-06T20:00:00Z"),
        ("Your limit resets at 21:00 UTC", "2026-12-30T21:00:00Z"),
        ("Your limit resets in 1 month", None),
        ("Your limit resets at 3:45 PM PST", None),
        ("Your limit resets at 21:00 UTC+2", None),
        ("Your limit resets at 21:00 +0200", None),
        ("You've hit your Opus limit", None),
        ("You've hit your limit · resets 2pm (Mars/Olympus)", None),
        ("You've hit your limit · resets 2pm (../../etc/passwd)", None),
        ("You've hit your limit · resets 25:70", None),
        ("You've hit your limit · resets 3 times a day", None),
    ],
)
def test_a_limits_end_is_read_and_never_guessed(error, resets_at):
    found = reset_time(error, SAID_AT)

    assert is_limit(error)
    assert (iso_time(found) if found else None) == resets_at


@pytest.mark.parametrize(
    "error", ["Request timed out", "API Error: 529 Overloaded", "Invalid API key", "Unterminated quotation"]
)
def test_other_errors_are_no_limit(error):
    assert not is_limit(error)
