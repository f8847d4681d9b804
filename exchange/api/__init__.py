"""The JSON API, on django-ninja."""
