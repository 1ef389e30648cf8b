import pytest

from ctxwatchd.agents.common.errors import is_overflow


@pytest.mark.parametrize(
    ("message", "overflow"),
    [
        ("prompt is too long: 213462 tokens > 200000 maximum", True),
        ("Your input exceeds the context window of this model", True),
        ("This model's maximum context length is 128000 tokens", True),
        ("The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)", True),
        ("prompt token count of 131835 exceeds the limit of 128000", True),
        ("Rate limit reached: too many tokens per minute", False),
        ("context deadline exceeded", False),
    ],
)
def test_only_a_request_that_is_too_long_is_an_overflow(message, overflow):
    assert is_overflow(message) is overflow
