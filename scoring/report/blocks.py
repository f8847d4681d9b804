"""What a report is made of. Every string here is plain text, and is escaped where it is shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from markupsafe import Markup


@dataclass(frozen=True)
class Paragraph:
    text: str
    kind: ClassVar[str] = "paragraph"


@dataclass(frozen=True)
class Notices:
    texts: Sequence[str]
    kind: ClassVar[str] = "notices"


@dataclass(frozen=True)
class Facts:
    """Pairs of a name and its text, each line of which is a paragraph."""

    pairs: Sequence[tuple[str, str]]
    kind: ClassVar[str] = "facts"


@dataclass(frozen=True)
class Headline:
    value: str
    name: str
    detail: str


@dataclass(frozen=True)
class Headlines:
    figures: Sequence[Headline]
    kind: ClassVar[str] = "headlines"


@dataclass(frozen=True)
class Table:
    """A table of text. A row's first cell names it, and a row of one cell heads the rows below.

    The other columns hold numbers, unless their positions are in `words`. What follows a line
    break in a cell is a note on it, in smaller type.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = ()


@dataclass(frozen=True)
class Figure:
    """A table, the sentence that says what it shows, and the chart of it if there is one."""

    title: str
    sentence: str
    table: Table
    chart: Markup | None = None
    kind: ClassVar[str] = "figure"


Block = Paragraph | Notices | Facts | Headlines | Figure


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: Sequence[Block]
