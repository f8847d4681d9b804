"""A stored table, with the features that some model learned from."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from cohorts.features import Feature, Kind
from cohorts.patient_table import Layout, PatientTable
from cohorts.tables.loading import known_features, require_columns
from cohorts.tables.names import Names
from cohorts.tables.problems import Problem, TableError, quoted
from cohorts.tables.sheet import Sheet


def conformed(table: PatientTable, like: Layout) -> PatientTable:
    """Features are found as in a file, and read again where this table gave them another kind."""
    if like.columns.risk and "given_risk" not in table.keys:
        text = f"The table has no risk column, and the model needs {quoted(like.columns.risk)}."
        raise TableError(Problem(text))
    own = {feature.name: feature for feature in table.layout.features}
    found = require_columns(Names(own), [feature.name for feature in like.features])
    values = {name: table.values[spelled] for name, spelled in found.items()}
    if unlike := [each for each in like.features if not _alike(own[found[each.name]], each)]:
        cells = pa.table({each.name: values[each.name] for each in unlike})
        sheet = Sheet(cells, rows=np.arange(1, len(table) + 1))
        for reading in known_features(sheet, replace(like.columns, decimal=None), unlike):
            values[reading.feature.name] = pd.Series(reading.values)
    layout = replace(table.layout, features=like.features)
    return replace(table, layout=layout, values=pd.DataFrame(values, copy=False))


def _alike(own: Feature, wanted: Feature) -> bool:
    return own.kind == wanted.kind and (own.kind == Kind.NUMBER or own.numbered >= wanted.numbered)
