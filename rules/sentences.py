"""Items and values in plain words: "12 or more ED visits", never `ed_visits_(11.5,inf]`."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from cohorts.bounds import Bound
from cohorts.features import Wording, category_key
from rules.items import Item, Scale

PLACEHOLDER = "{value}"
ABBREVIATIONS = {
    *("bmi", "bp", "copd", "ct", "ed", "er", "fev1", "icd", "ics", "icu", "id"),
    *("laba", "lama", "pcp", "saba", "sama"),
}
COUNT_PREFIX = re.compile(r"^(n|num|number|count) (of )?", re.IGNORECASE)
PLURAL = re.compile(r"[a-z]{2}[^isu\W]s$")
INTERVAL = re.compile(r"\[(\d+)\s*[-,]\s*(\d+)\)")
TIME_SPAN = re.compile(r" (in the (?:past|last) (?:\w+ )?(?:year|month|week|day)s?)$")
AT_LEAST = re.compile(r"^([\d,]+) or more (.+?)(?: in the past year)?$")
YES_OR_NO = {"1": "yes", "0": "no"}


def label(feature: str, wording: Wording) -> str:
    """The feature's label; failing that, its column name as words."""
    if wording.label:
        return wording.label
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", feature).replace("_", " ").split()
    plain = (word.lower() if word.istitle() and word.isalpha() else word for word in words)
    spelled = " ".join(word.upper() if word in ABBREVIATIONS else word for word in plain)
    counted = COUNT_PREFIX.sub("", spelled)
    if counted == spelled:
        return spelled or feature
    return f"number of {counted}" if PLURAL.search(counted) else f"{counted} count"


def describe(item: Item, wording: Wording, scale: Scale | None) -> str:
    """Put an item in words, ready to stand inside a sentence. Categories have no scale."""
    name = label(item.feature, wording)
    if item.values:
        value = " or ".join(describe_value(value, wording, scale) for value in item.values)
        answer = value.lower()
        plain = f"{name}: {answer}" if answer in YES_OR_NO.values() else f"{name} is {value}"
        return wording.phrasing.replace(PLACEHOLDER, value) or plain
    counted = _is_count(name, wording, scale)
    value = _count_range(item) if counted else _number_range(item, wording.unit, scale)
    plain = f"{value} {name.removeprefix('number of ')}" if counted else f"{name} is {value}"
    return wording.phrasing.replace(PLACEHOLDER, value) or plain


def describe_value(value: object, wording: Wording, scale: Scale | None) -> str:
    """One patient's value, or one category of an item."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "not recorded"
    text = value if isinstance(value, str) else _digits(float(str(value))).replace(",", "")
    named = {category_key(category): words for category, words in wording.values.items()}
    if words := named.get(category_key(text)):
        return words
    if scale is None:
        return INTERVAL.sub(r"\1 to under \2", text) if INTERVAL.fullmatch(text) else text
    if Bound.of(text):
        return text if wording.unit in text else f"{text}{_gap(wording.unit)}{wording.unit}"
    if scale == Scale(0, 1, whole=True) and text in YES_OR_NO:
        return YES_OR_NO[text]
    return _quantity(float(text), wording.unit)


def sentence(phrases: Sequence[str]) -> str:
    """Join phrases into a sentence. A time span that several end with is said once, first."""
    parts = list(map(_split_off_span, phrases))
    spans = [span for _, span in parts if span]
    shared = max(spans, key=spans.count, default="")
    if spans.count(shared) < 2:
        return capitalized(f"{_listed(phrases)}.")
    within = _listed([start for start, span in parts if span == shared])
    others = [whole for whole, (_, span) in zip(phrases, parts, strict=True) if span != shared]
    lead = f"{', '.join(others)} and, " if others else ""
    return capitalized(f"{lead}{shared}, {within}.")


def at_a_glance(phrases: Sequence[str]) -> str:
    """Phrases cut short, for a list. "3+ ED visits" stays true without its year; "no" would not."""
    short = (AT_LEAST.sub(r"\1+ \2", phrase).removesuffix(": yes") for phrase in phrases)
    return capitalized(" · ".join(short))


def capitalized(text: str) -> str:
    """Capitalize a text, unless its first word has its own pattern, as "eGFR" does."""
    return text[:1].upper() + text[1:] if text.split(" ")[0].islower() else text


@lru_cache(maxsize=4096)
def _split_off_span(phrase: str) -> tuple[str, str]:
    found = TIME_SPAN.search(phrase)
    return (phrase[: found.start()], found[1]) if found else (phrase, "")


def _listed(parts: Sequence[str]) -> str:
    *others, last = parts
    comma = "," if len(others) > 1 else ""
    return f"{', '.join(others)}{comma} and {last}" if others else last


def _is_count(name: str, wording: Wording, scale: Scale | None) -> bool:
    if scale is None or not scale.whole or scale.lowest < 0 or wording.unit:
        return False
    if wording.phrasing:
        return f"{PLACEHOLDER} " in wording.phrasing
    return PLURAL.search(name) is not None and " in " not in name


def _count_range(item: Item) -> str:
    least = None if item.above is None else _digits(math.floor(item.above) + 1)
    if item.up_to is None:
        return f"{least} or more"
    most = math.floor(item.up_to)
    if least is None:
        return "no" if most == 0 else f"fewer than {_digits(most + 1)}"
    return f"exactly {least}" if least == _digits(most) else f"{least} to {_digits(most)}"


def _number_range(item: Item, unit: str, scale: Scale | None) -> str:
    if scale and scale.whole:
        return _whole_range(item, unit, scale)
    ends = [("more than", item.above), ("at most", item.up_to)]
    return " and ".join(f"{words} {_quantity(end, unit)}" for words, end in ends if end is not None)


def _whole_range(item: Item, unit: str, scale: Scale) -> str:
    least = math.floor(item.above) + 1 if item.above is not None else None
    if item.up_to is None:
        return f"at least {_quantity(least or 0, unit)}"
    most = math.floor(item.up_to)
    if least == most or (least is None and most == scale.lowest == 0):
        return _quantity(most, unit)
    if least is None:
        return f"less than {_quantity(most + 1, unit)}"
    return f"{_digits(least)} to {_quantity(most, unit)}"


def _quantity(number: float, unit: str) -> str:
    if unit == "$":
        return f"${_digits(number)}"
    if number == 1 and unit in ("years", "months", "weeks", "days", "hours"):
        unit = unit.removesuffix("s")
    return f"{_digits(number)}{_gap(unit)}{unit}"


def _gap(unit: str) -> str:
    return "" if unit in ("", "%") else " "


def _digits(number: float) -> str:
    """Write a number exactly, so that a value on a cut reads as it matches. Years get no comma."""
    text = np.format_float_positional(number + 0.0, trim="-")
    whole, point, fraction = text.partition(".")
    return f"{int(whole):,}{point}{fraction}" if abs(number) >= 10_000 else text
