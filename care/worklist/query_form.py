"""The form that turns what a user chose on the worklist into a query."""

from typing import Any

from django import forms

from care.workflow import Status
from care.worklist.listing import EXCLUDED, NOBODY, SORTS, Query, View, WorklistSearch


class QueryForm(forms.Form):
    """The worklist's view, search, filters, sort and page.

    A value that no longer applies, such as an owner who has left, falls back to its default.
    """

    search = forms.CharField(max_length=100)
    view = forms.ChoiceField(choices=View)
    sort = forms.ChoiceField(choices=[(way + name,) * 2 for name in SORTS for way in ("", "-")])
    page = forms.IntegerField(min_value=1)

    def __init__(self, data: Any, listing: WorklistSearch, managers: dict[int, str]) -> None:
        super().__init__(data)
        self.labels: dict[str, dict[str, str]] = {}
        self.groups, self.facets = listing.worklist.groups, listing.entries.facets.filters
        excluded = [(EXCLUDED, "Excluded")] if listing.entries.excluded.any() else []
        self._add("status", "Status", [*Status.choices, *excluded])
        self._add("owner", "Owner", [(NOBODY, "No owner"), *managers.items()])
        for name, choices in self.facets.items():
            self._add(name, name.capitalize(), [(value, value) for value in choices])
        for number, (label, values) in enumerate(self.groups):
            self._add(f"group_{number}", label, [(value, value) for value in sorted(values)])
        # An error's traceback would hold the view's arrays until the next garbage collection.
        for field in self.fields.values():
            field.required = False

    def chosen(self) -> dict[str, Any]:
        self.is_valid()
        return {name: value for name, value in self.cleaned_data.items() if value}

    def filters(self) -> list[dict[str, Any]]:
        return [
            {"field": self[name], "labels": labels, "value": self.chosen().get(name)}
            for name, labels in self.labels.items()
        ]

    def query(self) -> Query:
        chosen = self.chosen()
        groups = [
            f"{number}.{values.index(chosen.pop(f'group_{number}'))}"
            for number, (_, values) in enumerate(self.groups)
            if f"group_{number}" in chosen
        ]
        facets = {name: chosen.pop(name) for name in self.facets if name in chosen}
        return Query(groups=groups, facets=facets, **chosen)

    def _add(self, name: str, label: str, choices: list[Any]) -> None:
        anything = f"Any {name}" if name in ("status", "owner", "age", "payer") else f"{label}: any"
        self.labels[name] = {"": anything} | {str(value): words for value, words in choices}
        self.fields[name] = forms.ChoiceField(label=label, choices=self.labels[name].items)
