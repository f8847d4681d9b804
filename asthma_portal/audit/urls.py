"""The address of the audit log."""

from django.urls import path

from asthma_portal.audit import views

app_name = "audit"
urlpatterns = [path("audit/", views.log, name="log")]
