"""Estimates with their intervals, and tests of significance."""
