"""Blocks as Markdown, for cards."""

import re
from collections.abc import Sequence

from evenhand.display.blocks import Block, Bullets, Heading, Paragraph, Table

# What could start emphasis, a link, a tag, an entity, maths, an emoji, a mention or a cell.
_ACTIVE = re.compile(
    r"[\\`*\[\]<>&|~$@#]|(?<!\w)_|_(?!\w)|:(?=\S)|(?<=www)\.|^[-+=]", re.IGNORECASE
)


def escape(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", " ".join(text.split()))


def to_markdown(blocks: Sequence[Block]) -> str:
    parts = []
    for block in blocks:
        match block:
            case Heading():
                parts.append(f"## {escape(block.text)}")
            case Paragraph():
                parts.append(escape(block.text))
            case Bullets():
                parts.append("\n".join(f"- {escape(item)}" for item in block.items))
            case Table():
                rule = ["--:" if i in block.numeric else "---" for i in range(len(block.columns))]
                header, *rows = ([escape(c) for c in row] for row in (block.columns, *block.rows))
                parts.append("\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows)))
    return "\n\n".join(parts) + "\n"
