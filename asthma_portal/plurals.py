"""A number with its noun, as in "1 patient" and "1,200 patients"."""


def count_of(number: float, noun: str, plural: str = "") -> str:
    """Give `plural` for a noun that does not just take an "s"."""
    return f"{number:,.10g} {noun if number == 1 else plural or f'{noun}s'}"
