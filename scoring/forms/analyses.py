"""The settings of an analysis, as an admin types them."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from django import forms

from asthma_portal.errors import InputError
from asthma_portal.programs.models import Program
from cohorts.models import Cohort
from rules.rule_set import Grade
from rules.thresholds import MOST_ITEMS, Overrides
from scoring.forms.bundles import SourcesField
from scoring.models import Analysis
from scoring.report.html import as_fragment
from scoring.report.sections import protected
from scoring.risk.screening import protected_in
from scoring.risk.split import require_outcomes
from scoring.settings.analysis import LONGEST_REASON, Method, ModelSettings, Settings, Targeting
from scoring.sharing.candidates import NAMES

MOST_WORKERS = 64
MOST_ROWS = 10**9
THRESHOLDS = ("max_items", "min_commonality", "min_count", "min_confidence", "tau")
TECHNICAL = ("min_commonality", "tau")


class PercentField(forms.DecimalField):
    """A share that is typed as a percentage."""

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=Decimal("0.01"), max_value=100, decimal_places=2, **options)

    def prepare_value(self, value: Any) -> Any:
        return f"{100 * value:g}" if isinstance(value, float) else value

    def clean(self, value: Any) -> float | None:
        percentage = super().clean(value)
        return None if percentage is None else float(percentage / 100)


class RulesForm(forms.Form):
    """All that shapes the rules. A blank threshold is left to the analysis."""

    paper = forms.BooleanField(
        required=False,
        label="Use the paper's settings",
        help_text="The ranges and thresholds of Luo et al. 2020, and no supporting rules. "
        "Expect fewer patients to be explained.",
    )
    max_items = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=MOST_ITEMS,
        label="Most conditions",
        help_text="In one rule. Longer rules are harder to read and slower to mine.",
    )
    min_commonality = PercentField(
        required=False,
        label="Minimum commonality (%)",
        help_text="Of the rows with the outcome, the share that must fit a rule.",
    )
    min_count = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=MOST_ROWS,
        label="Minimum count",
        help_text="The fewest rows with the outcome that must fit a rule.",
    )
    min_confidence = PercentField(
        required=False,
        label="Minimum confidence (%)",
        help_text="Of the rows that fit a rule, the share that must have the outcome.",
    )
    tau = forms.FloatField(
        required=False,
        min_value=0,
        max_value=1,
        help_text="The confidence that a rule must gain over its shorter forms: 0.15 is 15 points.",
    )
    sample_rows = forms.IntegerField(
        required=False,
        min_value=100,
        max_value=MOST_ROWS,
        label="Row sample",
        help_text="Mine only this many training rows, drawn at random.",
        widget=forms.NumberInput({"placeholder": "All rows"}),
    )
    workers = forms.IntegerField(
        min_value=1,
        max_value=MOST_WORKERS,
        initial=1,
        help_text="How many share the mining. The rules come out the same.",
    )
    allowed_only = forms.BooleanField(
        required=False,
        label="Mine only the allowed value ranges",
        help_text="Undecided ranges follow their suggestions. Faster, but a range that is allowed "
        "later has no rules until you re-mine.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in THRESHOLDS:
            self.fields[name].widget.attrs["placeholder"] = "Automatic"

    def thresholds(self) -> list[forms.BoundField]:
        return [self[name] for name in THRESHOLDS if name not in TECHNICAL]

    def technical(self) -> list[forms.BoundField]:
        return [self[name] for name in TECHNICAL]

    def has_technical(self) -> bool:
        """Whether one is filled in, and so must not be hidden."""
        return any(field.value() not in field.field.empty_values for field in self.technical())

    def clean(self) -> None:
        if not self.errors:
            try:
                self.settings = self._settings(self.cleaned_data)
            except InputError as error:
                raise forms.ValidationError(str(error)) from None

    def model_settings(self) -> ModelSettings:
        raise NotImplementedError

    def _settings(self, given: dict[str, Any]) -> Settings:
        return Settings(
            model=self.model_settings(),
            thresholds=Overrides(**{name: given[name] for name in THRESHOLDS}),
            paper=given["paper"],
            sample_rows=given["sample_rows"],
            allowed_only=given["allowed_only"],
        )


class StartForm(RulesForm):
    outcome_months = forms.IntegerField(
        initial=ModelSettings.outcome_months,
        label="Outcome window (months)",
        help_text="How long after each row its outcome is watched for. Training rows whose window "
        "reaches into the test period are left out.",
    )
    top_features = forms.IntegerField(
        required=False,
        initial=ModelSettings.top_features,
        help_text="How many of the model's most important features rules may use.",
        widget=forms.NumberInput({"placeholder": "All features"}),
    )
    seed = forms.IntegerField(
        initial=ModelSettings.seed,
        help_text="For the random split. The same seed gives the same result.",
    )
    second_model = forms.BooleanField(
        required=False,
        label="Try a second model for the subgroups that the first serves worst",
        help_text="It is adopted only if it helps them. To choose the subgroups yourself, leave "
        "this off and open the finished analysis's “Second model” tab.",
    )
    transfer = forms.TypedChoiceField(
        required=False,
        choices=[("", "Whichever cross-validation favors"), *NAMES.items()],
        coerce=Method,
        empty_value=None,
        label="How to use other sites' bundles",
    )

    def __init__(self, program: Program, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.cohorts = Cohort.objects.filter(program=program).defer("layout_json")
        self.fields["cohort"] = CohortField(self.cohorts, empty_label=None)
        self.fields["cohort"].initial = self.cohorts.filter(events__gt=0).first
        self.fields["sources"] = SourcesField(
            program,
            label="Learn from other sites too",
            help_text="They give way to this cohort's own model if that is clearly better.",
        )

    def refusal(self) -> str:
        """Why the cohort that the form opens with cannot be analyzed; blank if it can."""
        try:
            if not self.is_bound and (cohort := self.initial.get("cohort")):
                require_outcomes(cohort.labelled, cohort.events, cohort.layout)
        except InputError as error:
            return f"{cohort} cannot be analyzed. {error}"
        return ""

    def model_settings(self) -> ModelSettings:
        given = self.cleaned_data
        return ModelSettings(
            **{
                name: given[name] for name in ("top_features", "outcome_months", "seed", "transfer")
            },
            sources=tuple(sorted(each.source for each in given["sources"])),
            targeting=Targeting(proposed=True) if given["second_model"] else None,
        )


class CohortField(forms.ModelChoiceField[Cohort]):
    def label_from_instance(self, obj: Cohort) -> str:
        return f"{obj.name} ({obj.rows:,} rows, {obj.events:,} with the outcome)"


class RemineForm(RulesForm):
    """New rule settings for an earlier analysis, whose model is kept."""

    def __init__(self, earlier: Analysis, *args: Any, **kwargs: Any) -> None:
        settings = self._earlier = earlier.settings
        initial = vars(settings) | vars(settings.thresholds) | {"workers": earlier.workers}
        super().__init__(*args, initial=initial, **kwargs)
        if strong := earlier.evaluation().rules.grades.get(Grade.STRONG):
            used = vars(strong.thresholds) | {"tau": strong.phases.tau}
            for name in THRESHOLDS:
                field = self.fields[name]
                field.widget.attrs["placeholder"] += f" (was {field.prepare_value(used[name])})"

    def model_settings(self) -> ModelSettings:
        return self._earlier.model


class KeepForm(forms.Form):
    """An earlier analysis's settings, with some of the columns that it left out."""

    keep = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        label="Columns that are truly known before the outcome",
        error_messages={"required": "Check a column to keep."},
    )

    def __init__(self, earlier: Analysis, data: Any = None) -> None:
        super().__init__(data)
        self._earlier, self.left_out = earlier.settings, earlier.left_out()
        self.fields["keep"].choices = [  # type: ignore[attr-defined]
            (name, f"{name}. {sign}" if sign else name) for name, sign in self.left_out.items()
        ]

    @property
    def settings(self) -> Settings:
        model = self._earlier.model
        keep = tuple(sorted({*model.keep, *self.cleaned_data["keep"]}))
        return replace(self._earlier, model=replace(model, keep=keep))


class LetInForm(forms.Form):
    """An earlier analysis's settings, with another choice of the protected columns to let in."""

    let_in = forms.MultipleChoiceField(
        required=False, widget=forms.CheckboxSelectMultiple, label="Let into the model"
    )
    reason = forms.CharField(
        required=False,
        max_length=LONGEST_REASON,
        widget=forms.Textarea({"rows": 2}),
        help_text="The audit log, the report and the model card quote it. Name no patient.",
    )

    def __init__(self, earlier: Analysis, data: Any = None) -> None:
        self._earlier, model = earlier.settings, earlier.settings.model
        super().__init__(data, initial={"let_in": model.let_in, "reason": model.let_in_reason})
        self.protected = protected_in(earlier.cohort.layout)
        self.fields["let_in"].choices = [(name, name) for name in self.protected]  # type: ignore[attr-defined]
        section = protected.section(earlier.evaluation())
        self.comparison = as_fragment([section]) if section else ""

    def clean(self) -> None:
        if self.errors:
            return
        if self.cleaned_data["let_in"] and not self.cleaned_data["reason"]:
            self.add_error("reason", "Say why the model should learn from these columns.")
        elif self.comparison and not self.cleaned_data["let_in"] and not self.initial["let_in"]:
            self.add_error("let_in", "Check a column to let in.")

    @property
    def settings(self) -> Settings:
        let_in = tuple(sorted(self.cleaned_data["let_in"]))
        reason = " ".join(self.cleaned_data["reason"].split()) if let_in else ""
        model = replace(self._earlier.model, let_in=let_in, let_in_reason=reason)
        return replace(self._earlier, model=model)
