"""A subgroup: the patients who meet one or more conditions, such as `race=Black & age<18`."""

import operator
import re
from dataclasses import dataclass, replace
from typing import Literal, Self, cast

import numpy as np
import pandas as pd

from asthma_portal.arrays import BoolArray
from asthma_portal.errors import InputError
from cohorts.bounds import as_numbers
from cohorts.features import Wording, category_key
from cohorts.patient_table import Layout, PatientTable
from cohorts.tables.cells.names import Names
from cohorts.tables.cells.problems import listed, quoted
from rules.sentences import capitalized, describe_value, label

Relation = Literal["=", "<", "<=", ">", ">="]
COMPARISONS = {
    "<": (operator.lt, "under {}"),
    "<=": (operator.le, "{} or less"),
    ">": (operator.gt, "over {}"),
    ">=": (operator.ge, "{} or more"),
}
# An "&" in a value, as in "A&E", is not followed by another condition.
AND = re.compile(r"&(?=[^&]*[=<>])")
# Equality is looked for first, so that names and categories may hold "<" and ">".
FORMS = (re.compile(r"(.*?[^<>])(=)(.*)"), re.compile(r"(.+?)([<>]=?)\s*(-?\d+(?:\.\d+)?)"))
NUMBER = re.compile(r"-?\d+(\.\d+)?")
LEAST_SHARING = 20


@dataclass(frozen=True, order=True)
class SubgroupCondition:
    """A comparison with one column. A blank cell meets none but equality with a blank."""

    column: str
    relation: Relation
    value: str

    def __post_init__(self) -> None:
        if self.relation != "=" and not NUMBER.fullmatch(self.value):
            raise InputError(f"{quoted(self.value)} is not a number to compare with.")

    def __str__(self) -> str:
        return f"{self.column}{self.relation}{self.value}"

    def met_by(self, cells: pd.Series) -> BoolArray:
        if pd.api.types.is_numeric_dtype(cells):
            return self._met_by_numbers(cells.to_numpy())
        cells = cells.astype("category")
        texts = pd.Series([*cells.cat.categories, ""], dtype="str")
        if self.relation == "=":
            met = np.equal(texts.map(category_key).to_numpy(), category_key(self.value))
        else:
            met = self._met_by_numbers(as_numbers(texts))
        return np.asarray(met[cells.cat.codes.to_numpy()], bool)

    def _met_by_numbers(self, numbers: np.ndarray) -> BoolArray:
        if self.relation != "=":
            return np.asarray(COMPARISONS[self.relation][0](numbers, float(self.value)))
        if NUMBER.fullmatch(self.value):
            return np.equal(numbers, float(self.value))
        return np.isnan(numbers) & (not self.value)

    def value_in_words(self, wording: Wording) -> str:
        if self.relation == "=":
            return describe_value(self.value or None, wording, None)
        return COMPARISONS[self.relation][1].format(self.value)


@dataclass(frozen=True, order=True)
class Subgroup:
    conditions: tuple[SubgroupCondition, ...]

    def __post_init__(self) -> None:
        if not self.conditions:
            raise InputError("A subgroup needs a condition.")

    def __str__(self) -> str:
        return " & ".join(map(str, self.conditions))

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(tuple(_condition(part.strip()) for part in AND.split(text)))

    def members(self, table: PatientTable) -> BoolArray:
        met = [each.met_by(cells_of(table, each.column)) for each in self.conditions]
        return np.asarray(np.logical_and.reduce(met))

    def as_spelled_in(self, table: PatientTable) -> Self:
        """Respell its columns and categories as the table does, and refuse any that it lacks."""
        return replace(self, conditions=tuple(_spelled(each, table) for each in self.conditions))

    def in_words(self, wording: dict[str, Wording]) -> str:
        """Describe it, such as "Race: Black, age: 18 to under 65"."""
        values: dict[str, list[str]] = {}
        for each in self.conditions:
            own = wording.get(each.column, Wording())
            values.setdefault(label(each.column, own), []).append(each.value_in_words(own))
        words = ", ".join(f"{name}: {' and '.join(own)}" for name, own in values.items())
        return capitalized(words.replace(" or more and under ", " to under "))


def cells_of(table: PatientTable, column: str) -> pd.Series:
    """A feature or a detail, however this table spells its name."""
    names = Names([*table.values, *table.details])
    name = names.find(column)
    if name is None:
        raise InputError(f"A subgroup is defined by {quoted(column)}. {names.no_such(column)}")
    return table.values[name] if name in table.values else table.details[name]


def wording_of(layout: Layout) -> dict[str, Wording]:
    return layout.columns.wording | {feature.name: feature.wording for feature in layout.features}


def _condition(text: str) -> SubgroupCondition:
    found = next(filter(None, (form.fullmatch(text) for form in FORMS)), None)
    if found is None:
        raise InputError(
            f"{quoted(text)} is not a subgroup. Write it as race=Black, as age<18, or as both "
            "joined by &."
        )
    column, relation, value = (part.strip() for part in found.groups())
    return SubgroupCondition(column, cast(Relation, relation), value)


def _hint(column: str, table: PatientTable) -> str:
    """The values that many patients share in a column that reports show anyway."""
    if column not in (*table.values, *table.layout.columns.subgroup):
        return ""
    patients = table.keys["id"].groupby(cells_of(table, column), observed=True).nunique()
    common = patients[patients >= LEAST_SHARING].sort_values(ascending=False).index
    values = [value for value in common if isinstance(value, str) and value]
    return f" Its commonest values are {listed(values)}." if values else ""


def _spelled(condition: SubgroupCondition, table: PatientTable) -> SubgroupCondition:
    cells = cells_of(table, condition.column)
    met = condition.met_by(cells)
    if not met.any():
        raise InputError(f"No row has {quoted(str(condition))}.{_hint(str(cells.name), table)}")
    first = cells.iloc[int(met.argmax())]
    is_category = condition.relation == "=" and isinstance(first, str)
    return SubgroupCondition(
        str(cells.name), condition.relation, first if is_category else condition.value
    )
