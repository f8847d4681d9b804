from django.urls import include, path

from asthma_portal.jobs.views import health
from asthma_portal.pages.views import session
from asthma_portal.programs.views import home, new_program

in_program = [
    path("", include("asthma_portal.programs.urls")),
    path("", include("asthma_portal.jobs.urls")),
    path("", include("cohorts.urls")),
    path("", include("scoring.urls")),
    path("", include("curation.urls")),
    path("", include("care.urls")),
]

urlpatterns = [
    path("", home, name="home"),
    path("health", health, name="health"),
    path("accounts/session/", session, name="session"),
    path("accounts/", include("allauth.urls")),
    path("programs/new/", new_program, name="new_program"),
    path("<slug:program>/", include(in_program)),
]
