"""The forms that most features take, each with its wording."""

from dataclasses import replace

from cohorts.features import Direction, Wording
from cohorts.records.catalog.definitions import (
    ANY,
    COUNT,
    DAYS_SINCE_LAST,
    Definition,
    Measure,
    summary,
)

# One more record can fill a blank cell or empty one, so a blank counts as no record at all.
MORE_IS_WORSE = Direction("up", blank=0.0)
SOONER_IS_WORSE = Direction("down", blank=366.0)


def never_protective(*definitions: Definition) -> tuple[Definition, ...]:
    """Declare that one more of these features' records never lowers a risk."""
    return tuple(
        replace(
            each, direction=SOONER_IS_WORSE if each.measure is DAYS_SINCE_LAST else MORE_IS_WORSE
        )
        for each in definitions
    )


def only_shown(definition: Definition) -> Definition:
    """Keep a feature from the model: one that a visit can move either way, or a sum of others."""
    return replace(definition, direction=Direction("neither"))


def needs_names(*definitions: Definition) -> tuple[Definition, ...]:
    """Declare that these features' drugs are not known by code, so an unnamed one may be one."""
    return tuple(replace(each, hidden_by="unnamed") for each in definitions)


def count(
    name: str, things: str, of: str, measure: Measure = COUNT, days: int | None = None
) -> Definition:
    """ "3 or more ED visits in the past year"."""
    label = f"{things} in the past {f'{days} days' if days else 'year'}"
    return Definition(name, Wording(label, phrasing=f"{{value}} {label}"), measure, of, days)


def days_since(name: str, thing: str, of: str) -> Definition:
    """ "Last ED visit less than 50 days ago". Missing if there was none in the past year."""
    wording = Wording(f"time since the last {thing}", "days", f"last {thing} {{value}} ago")
    return Definition(name, wording, DAYS_SINCE_LAST, of)


def amount(name: str, label: str, unit: str, of: str, measure: Measure) -> Definition:
    """ "Average length of stay is more than 2 days"."""
    return Definition(name, Wording(label, unit), measure, of)


def reading(name: str, label: str, unit: str, tag: str, how: str) -> Definition:
    return amount(name, label, unit, f"measurement {tag}", summary(how))


def on_record(name: str, label: str, of: str = "", *, ever: bool = True) -> Definition:
    """ "Sleep apnea on record", or "pneumonia recorded in the past year"."""
    yes = "on record" if ever else "recorded in the past year"
    wording = Wording(label, phrasing=f"{label} {{value}}", values={"1": yes, "0": f"not {yes}"})
    return Definition(name, wording, ANY, of or f"finding {name}", ever=ever)
