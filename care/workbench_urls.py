"""Mounts the workbench, and gives it the live patients to count."""

from care.building.previewing import live_patients
from curation.urls import routes

app_name = "curation"
urlpatterns = routes(patients_of=live_patients)
