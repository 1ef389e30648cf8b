"""The windows of open models, from `catalogue.toml`, which `tools/catalogue.py` refreshes."""

import re
import tomllib
from functools import cache
from pathlib import Path

FILE = Path(__file__).with_name("catalogue.toml")

# Any other tag, as in Ollama's "qwen3:8b", is a local build, whose window is whatever its server was started with.
_HOSTED_TAG = re.compile(r":(?:(?:\w+-)?cloud|free|nitro|floor|exacto|online|thinking|\d)$")
_BEDROCK_MAKER = re.compile(r"^(?:[a-z]+\.){1,2}(?=[a-z]{2})")
_EDITION = re.compile(r"-(?:\d{4,8}|\d{4}-\d\d-\d\d|fp\d|latest|preview|free|fast|highspeed|thinking|instruct)$")


def window_of(model: str) -> int | None:
    """A dated or faster edition has its model's window. Another version has none: it may differ by five times."""
    name = plain_name(model)
    while name not in windows() and (edition := _EDITION.search(name)):
        name = name[: edition.start()]
    return windows().get(name)


def plain_name(model: str) -> str:
    """Hosts write one model as "z-ai/GLM-5.3", "zai.glm-5.3", "glm-5p3" and "glm-5.3:cloud"."""
    name = re.split("[/,]", model.lower().strip())[-1]
    name = _BEDROCK_MAKER.sub("", _HOSTED_TAG.sub("", name))
    return re.sub(r"(?<=\d)p(?=\d)|[._ ]", "-", name)


@cache
def windows() -> dict[str, int]:
    found: dict[str, int] = tomllib.loads(FILE.read_text("utf-8"))["windows"]
    return found
