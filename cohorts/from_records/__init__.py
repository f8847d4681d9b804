"""The pages, job and writes that build a cohort from records, and open a patient's history."""
