"""Sections as plain text, for a terminal."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import assert_never

from scoring.report.blocks import Block, Facts, Figure, Headlines, Notices, Paragraph, Section

WIDTH = 100


def as_text(sections: Sequence[Section]) -> str:
    parts = (part for section in sections for block in section.blocks for part in _parts(block))
    return "\n\n".join(parts) + "\n"


def _parts(block: Block) -> Iterator[str]:
    if isinstance(block, Paragraph):
        yield _wrapped(block.text)
    elif isinstance(block, Headlines):
        yield "\n".join(f"{each.name}: {each.value} {each.detail}" for each in block.figures)
    elif isinstance(block, Figure):
        yield _wrapped(f"{block.title}. {block.sentence}")
        yield "\n".join(_row(block.table.header, row) for row in block.table.rows)
    elif isinstance(block, Notices):
        yield from map(_wrapped, block.texts)
    elif isinstance(block, Facts):
        for name, text in block.pairs:
            yield from map(_wrapped, f"{name}: {text}".splitlines())
    else:
        assert_never(block)


def _row(header: Sequence[str], row: Sequence[str]) -> str:
    cells = (f"{name.lower()}: {cell}" for name, cell in zip(header[1:], row[1:], strict=False))
    return _wrapped(f"- {row[0]} ({'; '.join(cells)})", indent="    ")


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, WIDTH, subsequent_indent=indent)
