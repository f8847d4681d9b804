"""What is shown of a patient: audited reads, decision records, and risk in words."""
