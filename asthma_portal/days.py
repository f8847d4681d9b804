"""A day in words, as every page and report gives it."""

from datetime import date


def day_of(day: date) -> str:
    """As in "Jan 2, 2027"."""
    return f"{day:%b %-d, %Y}"
