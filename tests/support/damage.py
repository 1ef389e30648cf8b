"""Damages records, as a change of format would."""

from hypothesis import strategies as st

JUNK = st.sampled_from(
    [
        *(None, True, 0, -1, 1.5, 1e300, 10**30, "", "x", "\ud800", "{", "9" * 5000),
        *([], [None], [[]], ["x"], [{}], {}, {"a": None}, ...),
    ]
)


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def damage(record, chance, junk):
    """Replaces one value with junk; `...` removes it."""
    owner, key = chance.choice(list(places(record)))
    if junk is ...:
        del owner[key]
    else:
        owner[key] = junk
