"""The forms that receive a bundle and order one."""

from dataclasses import replace
from typing import Any

from django import forms
from django.utils import timezone

from asthma_portal.errors import InputError
from asthma_portal.programs.models import Program
from cohorts.uploads.forms import TableField
from rules.sentences import capitalized, label
from scoring.models import Analysis, SourceBundle
from scoring.settings.analysis import ModelSettings
from scoring.sharing.bundle import BUNDLE_MB, LONGEST_NAME, Bundle, read_bundle
from scoring.sharing.export import BundleOrder, wanted_by


class SourcesField(forms.ModelMultipleChoiceField[SourceBundle]):
    def __init__(self, program: Program, **options: Any) -> None:
        sources = SourceBundle.objects.filter(program=program).select_related("file")
        super().__init__(sources, required=False, widget=forms.CheckboxSelectMultiple, **options)

    def label_from_instance(self, obj: SourceBundle) -> str:
        day = timezone.localdate(obj.created_at)
        return f"{obj.site} (added {day:%b} {day.day}, {day.year}; {obj.checksum[:12]})"


class SourceForm(forms.Form):
    file = TableField(BUNDLE_MB, label="Another site's bundle")

    def clean_file(self) -> Bundle:
        try:
            return read_bundle(self.cleaned_data["file"].read())
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


class OrderForm(forms.Form):
    """An order for a bundle, with the cohort, split and target subgroups of an analysis."""

    site = forms.CharField(
        max_length=LONGEST_NAME, label="This site's name", help_text="What other sites will see."
    )
    dropped = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        label="Features to drop, the most important first",
        help_text="The top features are worked out again without them.",
    )

    def __init__(self, analysis: Analysis, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._model = analysis.settings.model
        top = {each.name: at for at, each in enumerate(analysis.evaluation().model.top_features)}
        features = sorted(analysis.cohort.layout.features, key=lambda f: top.get(f.name, len(top)))
        self.fields["dropped"].choices = [  # type: ignore[attr-defined]
            (each.name, capitalized(label(each.name, each.wording))) for each in features
        ]
        self.fields["features_from"] = SourcesField(
            analysis.program,
            label="Also train on the top features of",
            help_text="For a second round, once the source sites have swapped their first bundles.",
        )

    def clean(self) -> None:
        if self.errors:
            return
        given, model = self.cleaned_data, self._model
        try:
            self.order = BundleOrder(
                site=given["site"],
                model=replace(
                    model, top_features=ModelSettings.top_features, sources=(), transfer=None
                ),
                dropped=tuple(given["dropped"]),
                wanted=wanted_by([source.bundle() for source in given["features_from"]]),
            )
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
