"""Other people's text in a Markdown page of ours."""

import re


def fenced(text: str, language: str = "") -> str:
    """A code block that no text can break out of."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.removesuffix(chr(10))}\n{fence}"


def inert(text: str) -> str:
    """A model's Markdown, fenced whole if it has HTML or an image, or leaves a block open."""
    from markdown_it import MarkdownIt

    blocks = MarkdownIt().parse(f"{text}\n\n---")
    kinds = {token.type for block in blocks for token in (block, *(block.children or ()))}
    # A bare `![name]` is an image once any part of the page defines the name.
    active = kinds & {"html_block", "html_inline"} or "![" in text
    return fenced(text) if active or blocks[-1].type != "hr" else text
