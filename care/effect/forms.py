"""The forms that plan, approve and stop a draw."""

from datetime import date, timedelta
from typing import Any

from django import forms
from django.utils import timezone

from asthma_portal.programs.models import Program
from care.effect.eligibility import fit_to_data, forecast
from care.effect.power import MOST_YEARS, Forecast
from care.effect.yearly import year_of
from care.models import DrawPlan, Worklist

DAYS_IN_A_YEAR = 365.25


class DrawPlanForm(forms.Form):
    """The plan's design, and the guesses that its forecast needs."""

    ends_on = forms.DateField(
        label="Planned date",
        widget=forms.DateInput({"type": "date"}, format="%Y-%m-%d"),
        help_text="The draw ends on this day, and only then gives its answer.",
    )
    sixths_offered = forms.TypedChoiceField(
        label="Share offered first", choices=DrawPlan.Share, coerce=int
    )
    highest_percent = forms.IntegerField(
        label="Highest risks kept outside, in % of the flagged", min_value=1, max_value=50
    )
    reduction_percent = forms.IntegerField(
        label="Effect hoped for, in % fewer visits once enrolled", min_value=1, max_value=90
    )
    uptake = forms.IntegerField(
        label="Expected to enroll if offered, in %", min_value=5, max_value=100
    )
    newly_flagged = forms.IntegerField(
        label="Newly flagged each year, in % of today's flagged", min_value=0, max_value=300
    )

    @staticmethod
    def defaults() -> dict[str, Any]:
        return {
            "ends_on": timezone.localdate() + timedelta(round(2 * DAYS_IN_A_YEAR)),
            "sixths_offered": DrawPlan.Share.HALF,
            "highest_percent": 10,
            "reduction_percent": 30,
            "uptake": 60,
            "newly_flagged": 50,
        }

    def clean_ends_on(self) -> date:
        day: date = self.cleaned_data["ends_on"]
        if not 0 < (day - timezone.localdate()).days <= MOST_YEARS * DAYS_IN_A_YEAR + 1:
            raise forms.ValidationError(f"Choose a day in the next {MOST_YEARS} years.")
        return day

    def planned(self, program: Program, live: Worklist) -> tuple[DrawPlan, Forecast]:
        """The plan, not yet approved or saved, and its forecast."""
        terms = dict(self.cleaned_data)
        guesses = {name: terms.pop(name) / 100 for name in ("uptake", "newly_flagged")}
        plan = DrawPlan(program=program, **terms)
        fit_to_data(plan, live)
        expected = forecast(plan, live, **guesses)
        years = (plan.ends_on - plan.started_on).days / DAYS_IN_A_YEAR
        if plan.is_yearly:
            years = plan.ends_on.year - year_of(plan.started_on) + 1
        plan.power = expected.power(plan.reduction_percent / 100, years)
        return plan, expected


class ApprovalForm(forms.Form):
    approved_by = forms.CharField(
        max_length=300, help_text="The person or committee, with the date and any reference."
    )
    visit_cost = forms.IntegerField(
        label="Cost of a visit, in dollars",
        min_value=1,
        max_value=1_000_000,
        help_text="Your own average over the ED visits and stays that count as the outcome.",
    )


class StopDrawForm(forms.Form):
    plan_id = forms.IntegerField(widget=forms.HiddenInput)
    reason = forms.CharField(label="Why it is being stopped", max_length=300)
