"""The tables that one kind of extract has, and the columns that are read from each."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import PurePath

from cohorts.tables.files.parts import folder_of, is_bookkeeping

ENDING = r"(\.(csv|tsv|txt|parquet|xlsx|dta|sav|sas7bdat|xpt))(\.gz)?$"
BARE_PART = re.compile(r"part-[\w-]+|\d+_\d+")


class FieldType(Enum):
    ID = auto()
    KEY = auto()  # An ID that is only joined on, and so is kept as a hash.
    TEXT = auto()
    WHOLE = auto()
    NUMBER = auto()
    DATE = auto()
    JOINED = auto()  # The cells of all its columns, as written, with | between them.


@dataclass(frozen=True)
class Field:
    """`columns` names the column, then any that fill its blanks. One must exist if `needed`."""

    columns: str
    type: FieldType
    needed: bool = False


@dataclass(frozen=True, kw_only=True)
class ExtractLayout:
    """`tables` has each table's fields. A field named `ended` closes the span that `day` opens.

    `command` is the one that reads such a folder. `side_tables` are found, but not loaded. A file's
    name may begin with one of `prefixes`. The `unquoted` tables use no quoting if they use tabs.
    A reader that `keeps_order` goes by the order of a file's rows. Loading is slower for it.
    """

    tables: dict[str, dict[str, Field]]
    required: tuple[str, ...]
    command: str
    side_tables: tuple[str, ...] = ()
    prefixes: tuple[str, ...] = ()
    unquoted: tuple[str, ...] = ()
    keeps_order: bool = False

    def table_of(self, name: PurePath) -> str | None:
        """The table that a file holds, by its own name or its folder's."""
        stem, is_table = re.subn(ENDING, "", name.name.lower())
        if is_bookkeeping(name) or not (is_table or BARE_PART.fullmatch(stem)):
            return None
        named = self._names.fullmatch(stem.replace(" ", "_"))
        named = named or self._names.fullmatch(re.sub(ENDING, "", folder_of(name).name.lower()))
        return named[1] if named else None

    @cached_property
    def _names(self) -> re.Pattern[str]:
        prefixes = "|".join([r"\w+\.", *(rf"{each}\w*?[_-]" for each in self.prefixes)])
        names = "|".join([*self.tables, *self.side_tables])
        return re.compile(rf"(?:{prefixes})?({names})([._-]?(part)?[\d_-]+)?")
