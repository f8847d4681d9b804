"""The workbench's forms."""

import re
from typing import Any, cast

from django import forms

from asthma_portal.errors import InputError
from asthma_portal.pages.editing import SharedForm
from cohorts.features import Feature, Kind, Wording
from curation.browsing import GRADES, ORDERS, STATUSES
from curation.workbench import FeatureItems, Workbench
from rules.knowledge import Intervention, Mark, limits
from rules.knowledge.file_tables import plain
from rules.knowledge.starter import with_starter_library
from rules.sentences import label

LARGEST_KEY = 2**31 - 1
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII)


def line(**options: Any) -> forms.CharField:
    return forms.CharField(max_length=limits.NAME_LENGTH, **options)


class ParagraphField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        widget = forms.Textarea({"rows": 2})
        super().__init__(max_length=limits.TEXT_LENGTH, widget=widget, **options)

    def to_python(self, value: Any) -> str:
        """Browsers send a line break as two characters, but count it as one."""
        return (super().to_python(value) or "").replace("\r\n", "\n")


class DraftForm(forms.Form):
    """The hidden fields that every edit carries."""

    version = forms.IntegerField(min_value=0, max_value=LARGEST_KEY)
    analysis = forms.IntegerField(required=False, min_value=0, max_value=LARGEST_KEY)


class NameForm(forms.Form):
    name = line(error_messages={"required": "Type the intervention's name first."})


class InterventionForm(SharedForm, NameForm):
    description = ParagraphField(required=False)
    model_written = forms.BooleanField(
        required=False,
        label="Model-written, and not reviewed by a clinician",
        help_text="Clear this once you have reviewed the text.",
    )

    def __init__(self, data: Any, editing: Intervention | None = None) -> None:
        super().__init__(data, initial=vars(editing) if editing else None)
        if not (editing and editing.model_written):
            del self.fields["model_written"]

    def intervention(self) -> Intervention:
        return Intervention(**self.cleaned_data)


class ItemForm(SharedForm, forms.Form):
    implication = ParagraphField(
        required=False,
        label="What it implies",
        help_text="Care managers read this beside the condition, such as “Repeated ED visits "
        "suggest that asthma is not well controlled.”",
    )
    interventions = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    another = line(required=False, label="Another intervention", help_text="It joins the library.")

    def __init__(self, bench: Workbench, mark: Mark, data: Any) -> None:
        super().__init__(data, initial=vars(mark) | {"interventions": list(mark.interventions)})
        self.library = with_starter_library(bench.knowledge, bench.layout) | bench.knowledge
        names = sorted(each.name for each in bench.knowledge.interventions)
        cast(forms.ChoiceField, self.fields["interventions"]).choices = [(n, n) for n in names]
        if not names:
            del self.fields["interventions"]

    def chosen(self) -> tuple[Intervention, ...]:
        """List the chosen interventions. Those that stay attached keep their order."""
        names = [*self.cleaned_data.get("interventions", ()), self.cleaned_data["another"]]
        kept = [name for name in self.initial["interventions"] if name in names]
        in_order = dict.fromkeys(filter(None, kept + names))
        return tuple(self.library.intervention(name) or Intervention(name) for name in in_order)


class WordingForm(SharedForm, forms.Form):
    label = line(required=False, help_text="As it stands inside a sentence: “ED visits”.")
    unit = line(required=False, help_text="Such as %, years or kg/m². Leave it blank for a count.")
    phrasing = line(
        required=False,
        help_text="Optional. Put {value} where the range goes: “{value} ED visits last year”.",
    )
    cut_points = forms.CharField(
        required=False,
        max_length=limits.TEXT_LENGTH,
        label="Clinical cut points",
        help_text="Such as “1, 3”. A value on a cut point falls in the lower range. They take "
        "effect at the next analysis.",
    )

    def __init__(self, bench: Workbench, feature: FeatureItems, data: Any) -> None:
        self.definition: Feature = bench.binning.features[feature.number]
        self.current = bench.words.wording[feature.name]
        cuts = bench.knowledge.cut_points.get(feature.name, ())
        typed = ", ".join(str(plain(cut)) for cut in cuts)
        super().__init__(data, initial=vars(self.current) | {"cut_points": typed})
        self.fields["label"].widget.attrs["placeholder"] = label(feature.name, Wording())
        values = (value for mark in feature.marks for value in mark.item.values)
        # By value and not by place, which the next analysis may change under an open form.
        self.categories = {f"value_{value.encode().hex()}": value for value in values}
        for name, value in self.categories.items():
            self.fields[name] = line(
                required=False, label=f"Words for “{value}”", initial=self.current.values.get(value)
            )
        if self.definition.kind is Kind.CATEGORY or self.categories:
            del self.fields["unit"], self.fields["cut_points"]

    def clean_phrasing(self) -> str:
        phrasing: str = self.cleaned_data["phrasing"]
        try:
            limits.check_phrasing(phrasing)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        return phrasing

    def clean_cut_points(self) -> tuple[float, ...]:
        """Parse the cut points. 1,000 and 2,5 could each be one number or two, so are refused."""
        typed = [each.removesuffix(",") for each in self.cleaned_data["cut_points"].split()]
        typed = [each for part in typed for each in part.split(";") if each]
        if unclear := next((each for each in typed if not NUMBER.fullmatch(each)), None):
            raise forms.ValidationError(
                f"“{unclear}” is not a number. Write numbers as 1000 or 2.5, and put a space "
                "after each comma between them."
            )
        cuts = tuple(sorted(set(map(float, typed))))
        try:
            limits.check_cut_points(cuts)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        return cuts

    def wording(self) -> Wording:
        """Build the wording that was typed; blank if it is the same as the table's."""
        given = self.cleaned_data
        typed = {value: given[name] for name, value in self.categories.items()}
        values = {value: words for value, words in (self.current.values | typed).items() if words}
        unit = given.get("unit", self.current.unit)
        wording = Wording(given["label"], unit, given["phrasing"], values)
        return Wording() if wording == self.definition.wording else wording


class RuleSearchForm(forms.Form):
    text = line(
        required=False,
        label="Search",
        widget=forms.SearchInput({"placeholder": "ED visits, smoker"}),
    )
    feature = forms.ChoiceField(required=False)
    status = forms.ChoiceField(required=False, choices=STATUSES)
    grade = forms.ChoiceField(required=False, choices=GRADES)
    order = forms.ChoiceField(required=False, choices=ORDERS)

    def __init__(self, bench: Workbench, data: Any) -> None:
        super().__init__(data)
        named = sorted(bench.to_review, key=lambda feature: feature.label.casefold())
        choices = [("", "Any"), *((feature.name, feature.label) for feature in named)]
        self.fields["feature"] = forms.ChoiceField(required=False, choices=choices)


class BlockForm(forms.Form):
    reason = ParagraphField(label="Reason for blocking", help_text="Other clinicians will read it.")


class SignForm(forms.Form):
    note = ParagraphField(help_text="What changed, and why. It is kept with your name.")
    after = forms.IntegerField(widget=forms.HiddenInput, min_value=0, max_value=LARGEST_KEY)


class ImportForm(forms.Form):
    file = forms.FileField(label="Knowledge file", widget=forms.FileInput({"accept": ".toml"}))
    replace = forms.BooleanField(
        required=False,
        label="Replace the whole draft",
        help_text="Otherwise, what the file does not mention stays as it is.",
    )
