"""Patients in order of risk, each with an explanation, and the files that list them."""
