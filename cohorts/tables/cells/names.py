"""Column names: finding the one that someone means, and what a name says of its column."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

from cohorts.features import category_key
from cohorts.tables.cells.problems import Problem, listed, quoted

WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


class Names:
    """Finds a column by name: `patient_id` as `Patient ID` too, unless two would answer to it."""

    def __init__(self, names: Iterable[str], left_out: Mapping[str, str] | None = None) -> None:
        self._left_out = {name_key(name): why for name, why in (left_out or {}).items()}
        self._names = dict.fromkeys(names)
        self._by_key: dict[str, list[str]] = {}
        for name in self._names:
            self._by_key.setdefault(name_key(name), []).append(name)

    def find(self, wanted: str) -> str | None:
        if wanted in self._names:
            return wanted
        alike = self._by_key.get(name_key(wanted), [])
        return alike[0] if len(alike) == 1 else None

    def why_left_out(self, wanted: str) -> str:
        """Why a column that the file has cannot be read; "" for any other name."""
        return "" if self.find(wanted) else self._left_out.get(name_key(wanted), "")

    def no_such(self, wanted: str) -> Problem:
        if why := self.why_left_out(wanted):
            return Problem(why)
        close = get_close_matches(name_key(wanted), self._by_key, n=1)
        if close:
            hint = f"Did you mean {quoted(self._by_key[close[0]][0])}?"
        else:
            hint = f"Its columns are {listed(self._names)}."
        return Problem(f"The table has no column named {quoted(wanted)}. {hint}")


def named_like(name: str, pattern: str) -> bool:
    """Whether the name's words, in lower case and with single spaces, match as a whole."""
    return re.fullmatch(pattern, " ".join(WORD.findall(name)).lower()) is not None


def name_key(name: str) -> str:
    return re.sub(r"[ _]|(?<=[a-z])-", "", category_key(name))
