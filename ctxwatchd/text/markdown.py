"""Lets safe text stand inside our Markdown without becoming part of its structure."""

import re

from ctxwatchd.text.clean import one_line

# An HTML block or comment can hide the rest of a file from a renderer, and an image makes it fetch an address.
_ACTIVE = re.compile(r"(?<!\\)\\*+(<(?=[!?/A-Za-z])|!(?=\[))")
_CODE_SPAN = re.compile(r"(?<![`\\])(`[^`]{1,400}+`)(?!`)")
_BLOCK_START = re.compile(r"#++(?!\d)|[>=]|[-*+_](?!\w)|(?>(?:\d++[.)] )+)[-*+>#]|\[[^\]]*+\]:")
_FENCE = re.compile(r"(`)`{2,}+|(~)~{2,}+")


def inline(text: str) -> str:
    """One line that opens no comment, element or fence. It must follow some text of ours, as in `- User: `."""
    text = one_line(text).replace("<!--", "<! --")
    if "```" in text or "~~~" in text:
        text = _FENCE.sub(r"\1\2", text)
    if "<" not in text and "![" not in text:
        return text
    parts = _CODE_SPAN.split(text)
    if any("`" in part or "](" in part for part in parts[::2]):  # either can change which parts are code
        parts = [text]
    parts[::2] = [_ACTIVE.sub(r"\\\1", part) for part in parts[::2]]
    return "".join(parts)


def item(text: str) -> str:
    """`inline`, for text that comes straight after a list marker, where a block could begin."""
    text = inline(text) or "…"  # a bare marker would underline the line above into a heading
    return "\\" + text if _BLOCK_START.match(text) else text


def code(text: str) -> str:
    """A command or a path as a code span."""
    text = one_line(text).replace("<!--", "<! --").replace("``", "`")
    if "```" in text or "~~~" in text:
        text = _FENCE.sub(r"\1\2", text)
    return f"`` {text} ``" if "`" in text else f"`{text}`"


def block(text: str) -> str:
    """Several lines as indented code, which nothing inside can end."""
    return "\n".join(f"    {line}".rstrip() for line in text.replace("<!--", "<! --").strip("\n").split("\n"))
