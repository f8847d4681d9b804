"""Worklists, patient pages, enrollment and results."""
