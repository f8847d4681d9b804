"""What a cohort's page says of its table. It is worked out once, when the cohort is stored."""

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
        str(name): (len(values) - int(values.count()), _range(table, str(name)))
        for name, values in table.values.items()
    }


def _range(table: PatientTable, name: str) -> str:
    values = table.values[name]
    if isinstance(values.dtype, pd.CategoricalDtype):
        names = values.cat.categories
        return ", ".join(names) if len(names) <= CATEGORIES_NAMED else f"{len(names):,} categories"
    rows = [values.argmin(), values.argmax()] if values.notna().any() else []
    ends = (table.value(int(row), name) for row in rows)
    return " to ".join(dict.fromkeys(e if isinstance(e, str) else f"{e:,.10g}" for e in ends))
