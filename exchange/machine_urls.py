"""The addresses that machines call. Each is under one of `exchange.middleware.ROOTS`."""

from django.urls import URLPattern, URLResolver

app_name = "machines"
urlpatterns: list[URLPattern | URLResolver] = []
