"""The form that maps one kind's codes."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.html import format_html_join

from asthma_portal.pages.editing import SharedForm
from cohorts.records.codes.mapping import LONGEST_CODE, Choice, SeenCode, Tally, as_shown

PREFIX = "code:"
NOT_MAPPED = "Not mapped"


@dataclass(frozen=True)
class MappingRow:
    """`options` is the HTML of its menu, which is too slow to render from a widget for each row."""

    seen: SeenCode
    field: forms.BoundField
    options: str


class MappingForm(SharedForm, forms.Form):
    """A menu for each code that is listed, mapped or posted. A field's name holds its code.

    So a choice is saved even if a later build has changed the list since the page was opened.
    """

    other_code = forms.CharField(
        label="Code",
        required=False,
        max_length=LONGEST_CODE,
        help_text="Exactly as it would be listed above.",
    )

    def __init__(
        self,
        data: QueryDict | None,
        choices: dict[str, Choice],
        stored: dict[str, str],
        tally: Tally | None,
    ) -> None:
        super().__init__(data, initial={PREFIX + code: each for code, each in stored.items()})
        self._menu = [("", NOT_MAPPED), *((key, each.label) for key, each in choices.items())]
        self.fields["other_meaning"] = forms.ChoiceField(
            label="Map to", required=False, choices=self._menu
        )
        posted = [name.removeprefix(PREFIX) for name in data or () if name.startswith(PREFIX)]
        listed = (*tally.unknown, *tally.known) if tally else ()
        self._seen_codes = {each.code: each for each in reversed(listed)}
        codes = [*(each.code for each in listed), *stored, *filter(None, map(as_shown, posted))]
        self._codes = list(dict.fromkeys(codes))
        for code in self._codes:
            self.fields[PREFIX + code] = forms.ChoiceField(required=False, choices=self._menu)

    def clean(self) -> dict[str, Any]:
        code, meaning = self._other()
        if code and not meaning:
            self.add_error("other_meaning", "Choose what this code means.")
        if meaning and not code and "other_code" not in self.errors:
            self.add_error("other_code", "Type the code.")
        return self.cleaned_data

    def meanings(self) -> dict[str, str]:
        """By code. Blank for one that is not mapped."""
        code, meaning = self._other()
        chosen = {each: self.cleaned_data[PREFIX + each] for each in self._codes}
        return chosen | ({code: meaning} if code else {})

    def groups(self) -> dict[str, list[MappingRow]]:
        """The rows under each of the page's headings."""
        options = {chosen: self._options(chosen) for chosen, _ in self._menu}
        groups: dict[str, list[MappingRow]] = {"unknown": [], "mapped": [], "known": []}
        for code in self._codes:
            field = self[PREFIX + code]
            seen = self._seen_codes.get(code, SeenCode(code, "", "", 0))
            group = "mapped" if field.initial else "known" if seen.taken_for else "unknown"
            groups[group].append(MappingRow(seen, field, options.get(field.value(), options[""])))
        return groups

    def _other(self) -> tuple[str, str]:
        typed = self.cleaned_data
        return as_shown(typed.get("other_code", "")), typed.get("other_meaning", "")

    def _options(self, chosen: str) -> str:
        marked = ((key, " selected" * (key == chosen), label) for key, label in self._menu)
        return format_html_join("", '<option value="{}"{}>{}</option>', marked)
