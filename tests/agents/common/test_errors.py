import pytest

from ctxwatchd.agents.common.errors import is_overflow, overflow_in


@pytest.mark.parametrize(
    ("message", "window"),
    [
        ("prompt is too long: 213462 tokens > 200000 maximum", 200_000),
        ("input length and `max_tokens` exceed context limit: 183000 + 21333 \\u003e 200000", 200_000),
        ("Your input exceeds the context window of this model", None),
        ("This model's maximum context length is 102400 tokens. However, you requested 106000 tokens", 102_400),
        ("Requested token count exceeds the model's maximum context length of 131,072 tokens", 131_072),
        ("Input length (265330) exceeds model's maximum context length (262144).", 262_144),
        ("Input length 140000 exceeds the maximum allowed input length of 131040 tokens.", 131_040),
        ("The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)", 1_048_575),
        ("This model's maximum prompt length is 131072 but the request contains 537812 tokens", 131_072),
        ("The input (140000 tokens) is longer than the model's context length (131072 tokens).", 131_072),
        ("prompt token count of 131835 exceeds the limit of 128000", 128_000),
        ("Input tokens exceed the configured limit of 272000 tokens. Your messages resulted in 290000", 272_000),
        ("Your request exceeded model token limit: 262144 (requested: 270000)", 262_144),
        ("Prompt contains 140000 tokens, too large for model with 131072 maximum context length", 131_072),
        ("Prompt has 70,000 tokens, but the configured context size is 65,536 tokens", 65_536),
        ("request (40000 tokens) exceeds the available context size (32768 tokens)", 32_768),
        ('the request exceeds the available context size","n_prompt_tokens":9000,"n_ctx":8192}', 8_192),
        ("The decoder prompt (length 40000) is longer than the maximum model length of 32768", 32_768),
        ("InvalidParameter: Range of input length should be [1, 258048]", 258_048),
        ("`inputs` tokens + `max_new_tokens` must be <= 32768. Given: 33000", 32_768),
        ("invalid params, context window exceeds limit (2013)", None),
        ("prompt too long; exceeded max context length by 4100 tokens", None),
        ('{"code":"1261","message":"Prompt exceeds max length"}', None),
        ("Input is too long for requested model.", None),
        ("litellm.ContextWindowExceededError: BadRequestError", None),
        ("Please reduce the length of the messages or completion.", None),
        ("API Error: The model has reached its context window limit.", None),
        ("context_length_exceeded", None),
    ],
)
def test_a_request_that_is_too_long_is_an_overflow_of_the_window_that_is_named(message, window):
    assert (is_overflow(message), overflow_in(message).maximum) == (True, window)


@pytest.mark.parametrize(
    "message",
    [
        "Rate limit reached: too many tokens per minute",
        "This request would exceed the rate limit of 30,000 input tokens per minute. Reduce the prompt length",
        "Request too large on tokens per minute (TPM): Limit 6000. Please reduce the length of the messages",
        "ThrottlingException: Too many tokens, please wait",
        "max_tokens: 64000 > 32000, which is the maximum allowed number of output tokens",
        "Claude's response exceeded the 32000 output token maximum",
        "image exceeds 5 MB maximum: 6000000 bytes > 5242880 bytes",
        "Extra usage is required for long context requests",
        "context deadline exceeded",
    ],
)
def test_no_other_refusal_is(message):
    assert not is_overflow(message)
