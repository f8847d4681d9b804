"""The addresses that machines call. Each is under one of `exchange.middleware.ROOTS`."""

from django.urls import include, path, re_path

from exchange.cds import views as cds
from exchange.fhir import views as fhir

app_name = "machines"
urlpatterns = [
    path("api/v1/", include("exchange.api.urls")),
    path("fhir/metadata", fhir.metadata, name="fhir_metadata"),
    re_path(r"^fhir/RiskAssessment/?$", fhir.search, name="fhir_search"),
    path("fhir/RiskAssessment/_search", fhir.post_search, name="fhir_post_search"),
    path("fhir/RiskAssessment/<uuid:key>", fhir.read, name="fhir_read"),
    re_path(r"^cds-services/?$", cds.discovery, name="cds_discovery"),
    path("cds-services/<slug:service>", cds.patient_view, name="cds_patient_view"),
    path("cds-services/<slug:service>/feedback", cds.feedback, name="cds_feedback"),
]
