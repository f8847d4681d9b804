"""The workbench's forms."""

import re
from typing import Any, cast

from django import forms

from asthma_portal.errors import InputError
from asthma_portal.pages.editing import SharedForm
from cohorts.features import Feature, Kind, Wording
from curation.browsing import GRADES, ORDERS, STATUSES
from curation.check_counts import fit_counts
from curation.condition_field import ConditionsField
from curation.workbench import FeatureItems, Workbench
from rules.items import Item
from rules.knowledge import Check, Intervention, Mark, limits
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


class NewInterventionForm(SharedForm, NameForm):
    description = ParagraphField(required=False, help_text="Care managers read it under the name.")

    def intervention(self) -> Intervention:
        return Intervention(**self.cleaned_data)


class ConditionalForm(SharedForm, forms.Form):
    """What checks and interventions share: conditions, with a count of who fits, and a label."""

    model_written = forms.BooleanField(
        required=False,
        label="Model-written, and not reviewed by a clinician",
        help_text="Clear this once you have reviewed it.",
    )

    def add_conditions(
        self, bench: Workbench, name: str, stored: tuple[Item, ...], **options: Any
    ) -> None:
        self.bench, self.conditions, self.stored = bench, name, stored
        table = bench.patients.ranking.table
        self.fields[name] = ConditionsField(stored, table, bench.words, **options)
        self.initial.pop(name, None)
        if not self.initial.get("model_written"):
            del self.fields["model_written"]
        self.order_fields(["name", "description", name, "urgent", "interventions", "another"])

    def preview(self) -> dict[str, object]:
        """The context of `_fit.html`, for the conditions as they are typed."""
        problems = self.errors.get(self.conditions)
        items = self.cleaned_data.get(self.conditions) if self.is_bound else self.stored
        if not items:
            return {"problems": problems if self[self.conditions].value() else ()}
        counts = fit_counts(items, self.bench.patients)
        return {"sentence": self.bench.words.conditions(items), "fit": counts}


class InterventionForm(ConditionalForm, NewInterventionForm):
    def __init__(self, bench: Workbench, data: Any, editing: Intervention | None) -> None:
        super().__init__(data, initial=dict(vars(editing)) if editing else None)
        self.add_conditions(
            bench,
            "only_if",
            editing.only_if if editing else (),
            required=False,
            label="Offer it only if",
            help_text="All must hold. It is not offered to a patient whose value is blank.",
        )


class AttachingForm(SharedForm, forms.Form):
    """A choice of interventions from the library, or a new one."""

    interventions = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    another = line(required=False, label="Another intervention", help_text="It joins the library.")

    def __init__(self, bench: Workbench, holder: Mark | Check | None, data: Any) -> None:
        held = list(holder.interventions) if holder else []
        super().__init__(data, initial=(vars(holder) if holder else {}) | {"interventions": held})
        self.library = with_starter_library(bench.knowledge, bench.layout) | bench.knowledge
        names = sorted(each.name for each in bench.knowledge.interventions)
        names.sort(key=lambda name: name not in held)
        cast(forms.ChoiceField, self.fields["interventions"]).choices = [(n, n) for n in names]
        if not names:
            del self.fields["interventions"]

    def chosen(self) -> tuple[Intervention, ...]:
        """List the chosen interventions. Those that stay attached keep their order."""
        names = [*self.cleaned_data.get("interventions", ()), self.cleaned_data["another"]]
        kept = [name for name in self.initial["interventions"] if name in names]
        in_order = dict.fromkeys(filter(None, kept + names))
        return tuple(self.library.intervention(name) or Intervention(name) for name in in_order)


class ItemForm(AttachingForm):
    implication = ParagraphField(
        required=False,
        label="What it implies",
        help_text="Care managers read this beside the condition, such as “Repeated ED visits "
        "suggest that asthma is not well controlled.”",
    )
    field_order = ["implication"]


class CheckForm(ConditionalForm, AttachingForm):
    name = line(help_text="As care managers will read it: “Rescue inhaler without a controller”.")
    urgent = forms.BooleanField(
        required=False, help_text="It puts a patient on the list even if they are not flagged."
    )

    def __init__(self, bench: Workbench, data: Any, editing: Check | None) -> None:
        super().__init__(bench, editing, data)
        self.add_conditions(
            bench,
            "items",
            editing.items if editing else (),
            label="Conditions",
            help_text="All must hold. A blank value never satisfies one.",
            error_messages={"required": "A check needs at least one condition."},
        )

    def check(self) -> Check:
        given, names = self.cleaned_data, tuple(each.name for each in self.chosen())
        model_written = given.get("model_written", False)
        return Check(given["name"], given["items"], names, given["urgent"], model_written)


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
