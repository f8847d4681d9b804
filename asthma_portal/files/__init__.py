"""Cohorts, models and rules as checksummed files behind Django's storage API."""
