"""A form field for conditions: rows of a feature, a test and a value."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from django import forms
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from cohorts.features import Feature, Kind
from cohorts.patient_table import PatientTable
from curation.words import Words
from rules.items import Item
from rules.knowledge import limits
from rules.knowledge.conditions import testable
from rules.knowledge.file_tables import plain

TESTS = {"above": "is more than", "up_to": "is at most", "value": "is"}
ROWS_SHOWN = 2
CATEGORIES_OFFERED = 50


class ConditionRow(NamedTuple):
    feature: str = ""
    test: str = "above"
    value: str = ""


class ConditionRows(tuple[ConditionRow, ...]):
    """The rows as typed. `SharedForm` compares and quotes their text."""

    __slots__ = ()

    @classmethod
    def of(cls, items: Iterable[Item]) -> "ConditionRows":
        return cls(row for item in items for row in _rows(item))

    def __str__(self) -> str:
        return " and ".join(f"{row.feature} {TESTS.get(row.test)} {row.value}" for row in self)


class ConditionsWidget(forms.Widget):
    use_fieldset = True

    def __init__(self, stored: ConditionRows, table: PatientTable, words: Words) -> None:
        super().__init__()
        self.stored, self.table, self.words = stored, table, words

    def value_from_datadict(self, data: Any, files: Any, name: str) -> ConditionRows:
        if name in data:
            # `SharedForm` has merged: it leaves what was typed, or the text of what is stored.
            return data[name] if isinstance(data[name], ConditionRows) else self.stored
        typed = zip(*(data.getlist(part) for part in ConditionRow._fields), strict=False)
        rows = (ConditionRow(feature, test, value.strip()) for feature, test, value in typed)
        return ConditionRows(row for row in rows if row.feature or row.value)

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        rows = [*value, *[ConditionRow()] * (ROWS_SHOWN - len(value))]
        features = self.table.layout.features
        options = {
            each.name: (self.words.feature(each.name), self._choices(each)) for each in features
        }
        lacking = {row.feature for row in rows} - {"", *options}
        options |= {name: (f"{name} (not in the data)", []) for name in lacking}
        in_order = sorted(options.items(), key=lambda option: option[1][0].casefold())
        context = {"rows": rows, "options": in_order, "tests": TESTS}
        return render_to_string("curation/_conditions.html", context)

    def _choices(self, feature: Feature) -> list[str]:
        if feature.kind is Kind.CATEGORY:
            return list(self.table.values[feature.name].cat.categories[:CATEGORIES_OFFERED])
        return ["yes", "no"] if set(feature.wording.values) == {"0", "1"} else []


class ConditionsField(forms.Field):
    """Cleans to items. A condition that the data cannot test may stay, but not be added."""

    def __init__(
        self, stored: tuple[Item, ...], table: PatientTable, words: Words, **options: Any
    ) -> None:
        self.stored, self.rows, self.words = stored, ConditionRows.of(stored), words
        self.features = {feature.name: feature for feature in table.layout.features}
        widget = ConditionsWidget(self.rows, table, words)
        super().__init__(widget=widget, initial=self.rows, **options)

    def to_python(self, value: Any) -> tuple[Item, ...]:
        if value == self.rows:
            return self.stored
        items: dict[str, Item] = {}
        for row in value:
            new = self._item(row)
            items[row.feature] = (
                self._joined(items[row.feature], new) if row.feature in items else new
            )
        if len(items) > limits.MAX_RULE_ITEMS:
            raise forms.ValidationError(f"Use at most {limits.MAX_RULE_ITEMS} features.")
        return tuple(items.values())

    def _item(self, row: ConditionRow) -> Item:
        feature, label = self.features.get(row.feature), self.words.feature(row.feature)
        if row.test not in TESTS or not (feature or row in self.rows):
            raise forms.ValidationError(f"Choose a feature and a test for “{row.value}”.")
        if not row.value or len(row.value) > limits.NAME_LENGTH or not row.value.isprintable():
            raise forms.ValidationError(f"“{label}” needs a short value.")
        if row.test == "value":
            item = Item(row.feature, values=(row.value,))
        else:
            end = _number(row.value)
            item = Item(row.feature, *((end, None) if row.test == "above" else (None, end)))
        if feature and row not in self.rows and not testable(item, feature):
            wanted = "a number" if item.values else "the test “is”, and a category"
            raise forms.ValidationError(f"“{label}” needs {wanted}.")
        return item

    def _joined(self, one: Item, other: Item) -> Item:
        """Two conditions on one feature are the two ends of a range."""
        low, high = (one, other) if other.above is None else (other, one)
        if (
            low.above is None
            or high.up_to is None
            or low.up_to is not None
            or high.above is not None
        ):
            label = self.words.feature(one.feature)
            raise forms.ValidationError(f"“{label}” is tested twice. Only a range takes two rows.")
        if low.above >= high.up_to:
            ends = plain(low.above), plain(high.up_to)
            raise forms.ValidationError("No value is more than {} and at most {}.".format(*ends))
        return replace(low, up_to=high.up_to)


def _number(text: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise forms.ValidationError(f"“{text}” is not a number. Write numbers as 1000 or 2.5.")


def _rows(item: Item) -> Iterator[ConditionRow]:
    yield from (ConditionRow(item.feature, "value", value) for value in item.values)
    for test, end in (("above", item.above), ("up_to", item.up_to)):
        if end is not None:
            yield ConditionRow(item.feature, test, str(plain(end)))
