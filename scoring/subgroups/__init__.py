"""Subgroups of patients, and the second model for those that the first serves badly (Luo 2022)."""
