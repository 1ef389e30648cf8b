from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ctxwatchd.text.markdown import block, code, inline, item

PIECES = (
    "# ",
    "## x",
    "\n",
    "\n\n",
    "```",
    "~~~",
    "`",
    "``",
    "<!--",
    "-->",
    "<b>",
    "<img src=x>",
    "![a](b)",
    "\\",
    " ",
)
hostile = st.lists(st.sampled_from((*PIECES, "[a](", ")", "a", "> ", "- ", "1. ", "---", "===")), max_size=12).map(
    "".join
)


def kinds(markdown):
    tokens = MarkdownIt().parse(markdown)
    return {token.type for token in tokens} | {child.type for token in tokens for child in token.children or ()}


@given(hostile)
@example("1. 1. # a heading in a list in a list")
def test_quoted_text_never_becomes_structure(text):
    document = f"- User: {inline(text)}\n  - {item(text)}\n- Ran: {inline(code(text))}\n\nEnd\n\n{block(text)}\n"

    assert not kinds(document) & {
        "heading_open",
        "fence",
        "html_block",
        "html_inline",
        "image",
        "blockquote_open",
        "hr",
    }
    assert "<!--" not in document


def test_code_keeps_its_angle_brackets_and_prose_escapes_them_once():
    assert inline("Use `Vec<u8>`, not Vec<u16>") == "Use `Vec<u8>`, not Vec\\<u16>"
    assert inline(inline("Vec<u16>")) == "Vec\\<u16>"
