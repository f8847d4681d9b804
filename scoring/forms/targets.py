"""The form that chooses the subgroups for a second model."""

from dataclasses import replace
from typing import Any

from django import forms

from asthma_portal.errors import InputError
from scoring.models import Analysis
from scoring.settings.analysis import Targeting
from scoring.settings.subgroup import LEAST_SHARING, Subgroup


class TargetsForm(forms.Form):
    """An earlier analysis's settings, with a second model. Its proposals start out chosen."""

    typed = forms.CharField(
        required=False,
        max_length=2_000,
        widget=forms.Textarea({"rows": 2}),
        label="Other subgroups (optional)",
        help_text="One on each line, by column name: insurance=Public & age<18",
    )
    by_outcome = forms.BooleanField(
        required=False,
        label="Search separate ratios for rows with and without the outcome",
        help_text="It takes longer, and a gain must be a little larger to count.",
    )

    def __init__(self, earlier: Analysis, data: Any) -> None:
        evaluation = earlier.evaluation()
        self._earlier, self._subgroups = earlier, evaluation.audit.subgroups
        second = evaluation.second_model
        targets = {target.subgroup for target in second.targets} if second else set()
        chosen = [
            place
            for place, each in enumerate(self._subgroups)
            if each.proposed or each.validation.subgroup in targets
        ]
        super().__init__(data, initial={"listed": chosen})
        choices = [(place, each.name) for place, each in enumerate(self._subgroups)]
        self.fields["listed"] = forms.TypedMultipleChoiceField(
            choices=choices, coerce=int, required=False, widget=forms.CheckboxSelectMultiple
        )

    def rows(self) -> list[tuple[Any, Any]]:
        """Each subgroup's checkbox, and its audit."""
        return list(zip(self["listed"], self._subgroups, strict=True))

    def clean_typed(self) -> list[Subgroup]:
        lines = filter(str.strip, self.cleaned_data["typed"].splitlines())
        try:
            subgroups = [Subgroup.parse(line) for line in lines]
            return [self._checked(subgroup) for subgroup in subgroups]
        except InputError as error:
            raise forms.ValidationError(str(error)) from None

    def _checked(self, subgroup: Subgroup) -> Subgroup:
        """Spell a subgroup as the table does. Reports show its name, so a tiny one is refused."""
        table = self._earlier.cohort.table()
        subgroup = subgroup.as_spelled_in(table)
        if table.keys["id"][subgroup.members(table)].nunique() < LEAST_SHARING:
            raise InputError(f"“{subgroup}” has under {LEAST_SHARING} patients, which is too few.")
        return subgroup

    def clean(self) -> None:
        if self.errors:
            return
        given, settings = self.cleaned_data, self._earlier.settings
        listed = [self._subgroups[place].validation.subgroup for place in given["listed"]]
        try:
            targeting = Targeting(
                subgroups=tuple(sorted({*listed, *given["typed"]})), by_outcome=given["by_outcome"]
            )
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        model = replace(settings.model, targeting=targeting)
        self.settings = replace(settings, model=model)
