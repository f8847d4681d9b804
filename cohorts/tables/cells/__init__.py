"""The one set of rules for names, blanks, numbers, dates and categories."""
