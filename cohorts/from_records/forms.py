"""The forms for an extract and for the choices that its cohort is built with."""

from dataclasses import asdict

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict

from asthma_portal.errors import InputError
from cohorts.records.options import LONGEST_RUN_OUT, BuildOptions
from cohorts.source_kinds import SourceKind
from cohorts.tables.cells.limits import FILE_MB, Limit
from cohorts.uploads.forms import PastDateField, TableField

ZIP_MB = Limit(FILE_MB.most, "MB", "Leave out the files that are not read, or use a command.")


class OptionsForm(forms.Form):
    """Only the options that bear on one kind of source."""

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
        help_text="The last day with complete data. By default, the latest visit less any run-out.",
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
    mrn_system = forms.CharField(
        label="System of the record number (optional)",
        required=False,
        empty_value=None,
        max_length=200,
        help_text="The identifier that staff know patients by. By default, the one of type MR.",
    )
    time_zone = forms.CharField(
        label="Time zone (optional)",
        required=False,
        empty_value=None,
        max_length=200,
        help_text="Such as America/Denver. Without one, a time's day is taken as it is written.",
    )
    run_out_days = forms.IntegerField(
        label="Days that claims take to come in",
        min_value=0,
        max_value=LONGEST_RUN_OUT,
        help_text="Unless you give its end, the extract ends this long before its latest claim.",
    )

    def __init__(self, data: QueryDict | None, kind: SourceKind, initial: BuildOptions) -> None:
        super().__init__(data, initial=asdict(initial))
        self.fields = {name: each for name, each in self.fields.items() if kind.takes(name)}

    def clean_time_zone(self) -> str | None:
        try:
            return BuildOptions(time_zone=self.cleaned_data["time_zone"]).checked().time_zone
        except InputError as error:
            raise forms.ValidationError(str(error)) from error

    def options(self) -> BuildOptions:
        return BuildOptions(**self.cleaned_data)


class ExtractForm(forms.Form):
    """Once it is valid, `kind` is what the zip holds."""

    file = TableField(
        ZIP_MB, label="Extract", help_text="A zip of FHIR, claims, OMOP or four plain files."
    )
    name = forms.CharField(
        label="Name (optional)",
        required=False,
        max_length=200,
        help_text="If you leave it blank, the cohort takes the file's name.",
    )

    def clean_file(self) -> UploadedFile:
        from cohorts.sources import recognize

        file: UploadedFile = self.cleaned_data["file"]
        try:
            self.kind = recognize(file)
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
        return file
