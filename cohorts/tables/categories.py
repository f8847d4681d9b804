"""Categories, with every spelling of one gathered under its commonest."""

import pandas as pd

from cohorts.features import category_key
from cohorts.tables.answers import answer_key, is_yes_or_no
from cohorts.tables.column import Column, without_point_zero


def read_categories(
    column: Column, *, numbered: bool = False, as_answers: bool = False
) -> pd.Categorical:
    """The categories are sorted, so that the order of the rows changes nothing.

    With `as_answers`, `Y`, `Yes` and `1` are one category in a column of nothing but yes and no.
    """
    texts = (without_point_zero(column.texts) if numbered else column.texts).to_pylist()
    keys = list(map(answer_key if as_answers and is_yes_or_no(texts) else category_key, texts))
    rarest_first = sorted(zip(column.counts.tolist(), texts, keys, strict=True))
    spelling = {key: text for count, text, key in rarest_first if key and count}
    in_order = pd.Index(sorted(spelling), dtype="str")
    categories = pd.Index([spelling[key] for key in in_order], dtype="str")
    return pd.Categorical.from_codes(in_order.get_indexer(pd.Index(keys))[column.codes], categories)
