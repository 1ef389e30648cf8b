"""Ranges that settings share. A string in a field's `Annotated` is its line in `config.example.toml`."""

from typing import Annotated, TypeAlias

from annotated_types import Ge, Gt, Le

Percent: TypeAlias = Annotated[float, Ge(0), Le(100)]
Count: TypeAlias = Annotated[int, Ge(1), Le(1_000_000)]
Duration: TypeAlias = Annotated[float, Gt(0), Le(1_000_000)]
Tokens: TypeAlias = Annotated[int, Ge(0), Le(1_000_000_000)]
