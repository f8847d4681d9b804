"""The addresses of the Integrations page."""

from django.urls import path

from exchange import views

app_name = "exchange"
urlpatterns = [
    path("integrations/", views.integrations, name="integrations"),
    path("integrations/switch/", views.switch, name="switch"),
    path("integrations/tokens/", views.tokens, name="tokens"),
    path("integrations/tokens/<int:pk>/revoke/", views.revoke, name="revoke"),
]
