"""The addresses of the cohort pages."""

from django.urls import path

from cohorts import views
from cohorts.from_records import views as records
from cohorts.mapping import views as mapping
from cohorts.uploads import views as uploads

app_name = "cohorts"
urlpatterns = [
    path("cohorts/", views.cohort_list, name="list"),
    path("cohorts/<int:pk>/", views.cohort_page, name="cohort"),
    path("cohorts/<int:pk>/columns.json", views.columns_file, name="columns"),
    path("cohorts/sample.csv", views.sample_table, name="sample"),
    path("cohorts/sample-dictionary.csv", views.sample_dictionary, name="sample_dictionary"),
    path("cohorts/sample-records.zip", views.sample_records, name="sample_records"),
    path("cohorts/extracts/new/", records.new_extract, name="records"),
    path("cohorts/extracts/<int:pk>/", records.extract, name="extract"),
    path("cohorts/mapping/", mapping.mapping_page, name="mapping"),
    path("cohorts/mapping.csv", mapping.mapping_file, name="mapping_file"),
    path("cohorts/uploads/new/", uploads.new_upload, name="upload"),
    path("cohorts/uploads/<int:pk>/", uploads.preview, name="preview"),
    path("cohorts/uploads/<int:pk>/outcome/", uploads.outcome_values, name="outcome_values"),
    path("cohorts/uploads/<int:pk>/sheet/", uploads.choose_sheet, name="sheet"),
    path("cohorts/uploads/<int:pk>/problems.csv", uploads.problems_file, name="problems"),
    path("cohorts/uploads/<int:pk>/discard/", uploads.discard, name="discard"),
]
