"""An option that takes a length of time."""

import re

import click

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def seconds(context: click.Context, parameter: click.Parameter, value: str | None) -> float | None:
    if value is None:
        return None
    if not (found := re.fullmatch(r"(\d{1,4}(?:\.\d{1,3})?)([smhd])", value)):
        raise click.BadParameter("give a number and s, m, h or d, such as 30m")
    return float(found[1]) * _UNITS[found[2]]
