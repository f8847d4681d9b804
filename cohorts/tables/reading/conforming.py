"""A table to score, with the features of the table that a model learned from."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_numeric_dtype

from cohorts.features import Feature, Kind, category_key
from cohorts.patient_table import PatientTable
from cohorts.tables.cells.answers import answers_among
from cohorts.tables.cells.names import Names
from cohorts.tables.cells.problems import Problem, TableError, quoted
from cohorts.tables.cells.sheet import Sheet
from cohorts.tables.reading.featureless import require_current, without_featureless
from cohorts.tables.reading.features import read_known_feature
from cohorts.tables.reading.loading import features_found


def conformed(table: PatientTable, trained: PatientTable) -> PatientTable:
    """The table with the features, kinds and spellings of `trained`.

    Yes and no take the trained spelling. Absent features are left out, and so are current rows
    that have nothing that the model could have learned from.
    """
    like = trained.layout
    if like.columns.risk and "given_risk" not in table.keys:
        text = f"The table has no risk column, and the model needs {quoted(like.columns.risk)}."
        raise TableError(Problem(text))
    own = {feature.name: feature for feature in table.layout.features}
    found = features_found(Names(own), like)
    features = tuple(feature for feature in like.features if feature.name in found)
    values = {name: table.values[spelled] for name, spelled in found.items()}
    bounds = {name: table.bounds.get(spelled) for name, spelled in found.items()}
    for feature in features:
        name, spelled = feature.name, found[feature.name]
        cells = _in_trained_words(table.typed(spelled), trained.values[name])
        if cells is None and _alike(own[spelled], feature, table, trained):
            continue
        read = pa.table({name: table.typed(spelled) if cells is None else cells})
        sheet = Sheet(read, rows=np.arange(1, len(table) + 1))
        column = sheet.column(name, replace(like.columns, decimal=None))
        reading = read_known_feature(column, feature)
        values[name], bounds[name] = pd.Series(reading.values), reading.bounds
    table = replace(
        table,
        layout=replace(table.layout, features=features),
        values=pd.DataFrame(values, copy=False),
        bounds=pd.DataFrame({name: each for name, each in bounds.items() if each is not None}),
    )
    table = without_featureless(table, trained)
    require_current(table)
    return table


def _in_trained_words(cells: pd.Series, trained: pd.Series) -> pd.Series | None:
    """The cells with their yes and no respelled; None if there is nothing to respell."""
    if is_numeric_dtype(trained) and cells.dtype == float:
        return None
    known = _texts(trained.astype(float) if is_numeric_dtype(trained) else trained)
    spelling = {answer: text for text, answer in answers_among(known).items()}
    keys = set(map(category_key, known))
    respelled = {
        text: spelling[answer]
        for text, answer in answers_among(_texts(cells) if spelling else []).items()
        if answer in spelling and category_key(text) not in keys
    }
    return cells.astype("str").replace(respelled) if respelled else None


def _texts(cells: pd.Series) -> list[str]:
    return cells.dropna().drop_duplicates().astype("str").tolist()


def _alike(own: Feature, wanted: Feature, table: PatientTable, trained: PatientTable) -> bool:
    if Kind.NUMBER in (own.kind, wanted.kind):
        return own.kind == wanted.kind
    has_na = own.name in table.layout.columns.keep_na
    knows_na = wanted.name in trained.layout.columns.keep_na
    return own.numbered >= wanted.numbered and (knows_na or not has_na)
