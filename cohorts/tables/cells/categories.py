"""Categories, with every spelling of one gathered under its commonest."""

import pandas as pd

from cohorts.features import category_key
from cohorts.tables.cells.answers import NO, YES, answers_among
from cohorts.tables.cells.column import Column, without_point_zero

ANSWER_KEYS = {YES: "yes", NO: "no"}


def read_categories(
    column: Column, *, numbered: bool = False, as_answers: bool = False
) -> pd.Categorical:
    """A column as categories, sorted so that the order of the rows changes nothing.

    With `as_answers`, every spelling of yes is one category, and so is every spelling of no.
    """
    texts = (without_point_zero(column.texts) if numbered else column.texts).to_pylist()
    answers = answers_among(texts) if as_answers else {}
    keys = [ANSWER_KEYS[answers[text]] if text in answers else category_key(text) for text in texts]
    rarest_first = sorted(zip(column.counts.tolist(), texts, keys, strict=True))
    spelling = {key: text for count, text, key in rarest_first if key and count}
    in_order = pd.Index(sorted(spelling), dtype="str")
    categories = pd.Index([spelling[key] for key in in_order], dtype="str")
    return pd.Categorical.from_codes(in_order.get_indexer(pd.Index(keys))[column.codes], categories)
