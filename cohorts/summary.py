"""What a cohort's page says of its table. It is worked out once, when the cohort is stored."""

import numpy as np
import pandas as pd

from cohorts.patient_table import PatientTable

CATEGORIES_NAMED = 4


def counts_by_period(table: PatientTable) -> list[dict[str, str | int]]:
    counts = table.keys.assign(rows=1, labelled=table.labelled, events=table.outcome)
    sums = counts.groupby("period")[["rows", "labelled", "events"]].sum()
    labels = [period.label for period in table.layout.periods] or [""]
    return [
        {"label": labels[at], "rows": rows, "labelled": labelled, "events": events}
        for at, rows, labelled, events in sums.reset_index().to_numpy().tolist()
    ]


def ranges(table: PatientTable) -> dict[str, tuple[int, str]]:
    """For each feature, the rows where it is missing, and its range in words."""
    return {
        str(name): (len(values) - int(values.count()), _range(values))
        for name, values in table.values.items()
    }


def _range(values: pd.Series) -> str:
    if isinstance(values.dtype, pd.CategoricalDtype):
        names = values.cat.categories
        return ", ".join(names) if len(names) <= CATEGORIES_NAMED else f"{len(names):,} categories"
    ends = np.fmin.reduce(values.to_numpy()), np.fmax.reduce(values.to_numpy())
    return " to ".join(dict.fromkeys(f"{end:,.10g}" for end in ends if not np.isnan(end)))
