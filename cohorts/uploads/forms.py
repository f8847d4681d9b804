"""The upload form, and the fields that other forms share."""

from datetime import date
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from asthma_portal.errors import InputError
from cohorts.tables.cells import limits


class TableField(forms.FileField):
    """A file within a limit of size, which the browser is told so that it can refuse first."""

    def __init__(self, limit: limits.Limit, **options: Any) -> None:
        attrs = {"data-most-bytes": limit.most * limits.MB, "data-refusal": limit.refusal}
        super().__init__(widget=forms.FileInput(attrs), **options)
        self.error_messages["empty"] = "This file is empty."
        self.limit = limit

    def validate(self, value: UploadedFile | None) -> None:
        super().validate(value)
        try:
            self.limit.check((value.size or 0) / limits.MB if value else 0)
        except InputError as error:
            raise forms.ValidationError(str(error)) from error


class PastDateField(forms.DateField):
    def __init__(self, **options: Any) -> None:
        widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")
        super().__init__(required=False, widget=widget, **options)

    def validate(self, value: date | None) -> None:
        if value and value > timezone.localdate():
            raise forms.ValidationError("This date is in the future.")


class DateForm(forms.Form):
    as_of = PastDateField(
        label="Date of the data (optional)",
        help_text="The last day that the table covers. By default, the end of its last period.",
    )


class UploadForm(DateForm):
    field_order = ["file", "name", "as_of"]

    file = TableField(
        limits.FILE_MB,
        label="Table",
        help_text="CSV, TSV, Excel, Parquet, Stata, SPSS or SAS. It may be gzipped or zipped.",
    )
    name = forms.CharField(
        label="Name (optional)",
        required=False,
        max_length=200,
        help_text="If you leave it blank, the cohort takes the file's name.",
    )
    dictionary = TableField(
        limits.DICTIONARY_MB,
        label="Data dictionary (optional)",
        required=False,
        help_text="Labels and units for the columns, so that reasons read as plain sentences.",
    )
