"""The forms for an extract and for the choices that its cohort is built with."""

from dataclasses import fields

from django import forms

from cohorts.records.options import BuildOptions
from cohorts.tables.cells.limits import FILE_MB, Limit
from cohorts.uploads.forms import PastDateField, TableField

ZIP_MB = Limit(FILE_MB.most, "MB", "Leave out the tables that are not read, or use omop_cohort.")


class OptionsForm(forms.Form):
    outcome_diagnosis = forms.ChoiceField(
        label="A poor outcome is an ED visit or a hospital stay next year",
        widget=forms.RadioSelect,
        choices={
            "principal": "Whose principal diagnosis is asthma",
            "any": "With any diagnosis of asthma",
        },
        initial="principal",
    )
    extract_end = PastDateField(
        label="End of the extract (optional)",
        help_text="The last day with complete data. By default, the day of the latest visit.",
    )
    index_date = PastDateField(
        label="Index date (optional)",
        help_text="Current patients are described by the 12 months up to it. By default, the end.",
    )
    first_year = forms.IntegerField(
        label="First year (optional)",
        required=False,
        help_text="Leaves out earlier years, such as those before the record was complete.",
    )
    date_order = forms.TypedChoiceField(
        label="A date such as 03/04/2020",
        required=False,
        empty_value=None,
        choices={
            "": "Is settled by the other dates",
            "month-first": "Has the month first",
            "day-first": "Has the day first",
        },
    )
    accept_unclear = forms.BooleanField(
        label="Go on even if many records are unclear",
        required=False,
        help_text="Visits and diagnoses that the extract does not settle are then not outcomes.",
    )

    def options(self) -> BuildOptions:
        names = (each.name for each in fields(BuildOptions) if each.name in self.fields)
        return BuildOptions(**{name: self.cleaned_data[name] for name in names})


class ExtractForm(OptionsForm):
    file = TableField(ZIP_MB, label="Extract", help_text="A zip of CSV or Parquet files.")
    name = forms.CharField(
        label="Name (optional)",
        required=False,
        max_length=200,
        help_text="If you leave it blank, the cohort takes the file's name.",
    )
