"""A chance as people say it: "about 1 in 3"."""

from fractions import Fraction

SPOKEN = list(map(Fraction, ["1/4", "1/3", "2/5", "1/2", "3/5", "2/3", "3/4", "4/5", "9/10"]))


def one_in(chance: float) -> str:
    """The nearest everyday fraction. Rare chances are rounded more coarsely."""
    if chance > 0.95:
        return "more than 9 in 10"
    if chance < 0.001:
        return "less than 1 in 1,000"
    if chance >= 0.225:
        nearest = min(SPOKEN, key=lambda fraction: abs(fraction - chance))
        return f"about {nearest.numerator} in {nearest.denominator}"
    people = 1 / chance
    step = 1 if people < 20 else 5 if people < 50 else 10 if people < 200 else 100
    return f"about 1 in {round(people / step) * step:,}"
