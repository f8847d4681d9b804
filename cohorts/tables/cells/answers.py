"""Yes and no, however they are spelled."""

import re
from collections.abc import Iterable

from cohorts.features import category_key

YES, NO = "1", "0"
WORDS = {
    **dict.fromkeys(["yes", "y", "true", "checked"], YES),
    **dict.fromkeys(["no", "n", "false", "unchecked"], NO),
}
# Beside other values these are something else: a count, a code, or F for female.
SHORT = {"1": YES, "t": YES, "0": NO, "f": NO}


def answer_key(text: str) -> str:
    """A key for comparing answers: `Yes`, `TRUE`, `1` and `1.0` share one."""
    key = _plain(text)
    return WORDS.get(key) or SHORT.get(key, key)


def is_yes_or_no(texts: Iterable[str]) -> bool:
    """Whether these are answers and nothing else, blanks aside."""
    return all(answer_key(text) in (YES, NO, "") for text in texts)


def answers_among(texts: list[str]) -> dict[str, str]:
    """YES or NO for each of a column's values that is surely one of them."""
    only = is_yes_or_no(texts)
    return {text: answer_key(text) for text in texts if text and (only or _plain(text) in WORDS)}


def _plain(text: str) -> str:
    return re.sub(r"^(\d+)[.,]0+$", r"\1", category_key(text))
