"""Analyses and bundles as background work."""
