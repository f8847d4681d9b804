"""The root of all addresses. A program's pages are under its slug."""

from django.urls import include, path

from asthma_portal.administration.views import home, new_program

in_program = [
    path("", include("asthma_portal.administration.urls")),
    path("", include("asthma_portal.audit.urls")),
    path("", include("asthma_portal.jobs.urls")),
    path("", include("cohorts.urls")),
    path("", include("curation.analysis_urls")),
    path("", include("care.workbench_urls")),
    path("", include("care.urls")),
    path("", include("care.linked_urls")),
    path("", include("exchange.urls")),
]

urlpatterns = [
    path("", home, name="home"),
    path("accounts/", include("asthma_portal.accounts.urls")),
    path("programs/new/", new_program, name="new_program"),
    path("<slug:program>/", include(in_program)),
    path("", include("exchange.machine_urls")),
]
