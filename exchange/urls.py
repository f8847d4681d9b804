"""The addresses of the Integrations page."""

from django.urls import path

from exchange import views
from exchange.cds import pages

app_name = "exchange"
urlpatterns = [
    path("integrations/", views.integrations, name="integrations"),
    path("integrations/switch/", views.switch, name="switch"),
    path("integrations/tokens/", views.tokens, name="tokens"),
    path("integrations/tokens/<int:pk>/revoke/", views.revoke, name="revoke"),
    path("integrations/ehr/", pages.ehr, name="ehr"),
    path("integrations/ehr/<int:pk>/remove/", pages.remove, name="remove_ehr"),
    path("integrations/ehr/card/", pages.sample_card, name="sample_card"),
    path("worklist/<uuid:key>/ehr-card/", pages.patient_card, name="card"),
]
