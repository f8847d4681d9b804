"""Proposed roles for a file's columns: as in an earlier table, or else by their names."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from cohorts.columns import Columns
from cohorts.features import Kind
from cohorts.patient_table import Layout
from cohorts.tables.cells.answers import YES, is_yes_or_no
from cohorts.tables.cells.dates import ORDER_FORMATS, read_day
from cohorts.tables.cells.names import Names, named_like
from cohorts.tables.previewing.profiles import Profile
from cohorts.tables.reading.choices import ID_NAMES, choices_found, named_columns
from cohorts.tables.reading.outcomes import mostly_yes_or_no, outcome_key

# Patterns for a name's words, the likeliest first.
PERIOD = [r"period|(index|calendar|fiscal) (year|date|month)|year", "quarter|month"]
OUTCOME = [r"outcome|target|label", r".*(next year|readmi).*", r".*\boutcome\b.*"]
AGE = [r"(patient )?age( (in )?years)?"]
DEATH_DATE = [
    r"(patient )?(date of death|(death|deceased) ?(date|dt|datetime)|date died|died on|dod)"
]
LAST_VISIT = [
    r"(date of )?(last|latest|most recent) "
    r"((asthma )?(hospital|ed|er)( visit| stay| admission)?|hospitali[sz]ation|admission|admit)"
    r"( date| dt)?"
]
DETAIL = (
    r"((first|last|full|given|family|middle|patient|member) ?)?name|surname|mrn|dob|fhir ?id"
    r"|(.* )?((tele)?phone|mobile|e ?mail|address|street)( number)?|date of birth|birth ?date"
    r"|(clinic|pcp|provider|physician|doctor)( name)?"
)
RACE_OR_ETHNICITY = r"(.* )?(race|ethnicity|ethnic|hispanic)( .*)?"
PROTECTED = rf"{RACE_OR_ETHNICITY}|(.* )?(sex|gender|religion)( .*)?"
PRIVATE = r"ssn|social security( .*)?"
MOST_SUBGROUPS = 12


def most_alike(layouts: Iterable[Layout], names: Names) -> Layout | None:
    """The first layout that shares the most columns with a file, its ID among them."""

    def shared(layout: Layout) -> int:
        had = {*named_columns(layout.columns), *(feature.name for feature in layout.features)}
        return sum(names.find(name) is not None for name in had)

    return max((each for each in layouts if names.find(each.columns.id)), key=shared, default=None)


def propose_id(names: Sequence[str], earlier: Layout | None) -> str:
    remembered = Names(names).find(earlier.columns.id) if earlier else None
    return remembered or _named(names, ID_NAMES) or ""


def propose(profiles: Sequence[Profile], earlier: Layout | None) -> Columns:
    """Proposes choices: those of the earlier table, and a guess for each new column."""
    by_name = {profile.name: profile for profile in profiles}
    before = _remembered(by_name, earlier) if earlier else Columns(id="")
    known = set(named_columns(before))
    guess = _guessed([profile for profile in profiles if profile.name not in known])
    outcome = before.outcome or guess.outcome
    return replace(
        before,
        id=propose_id(list(by_name), earlier),
        outcome=outcome,
        positive=poor_values(by_name[outcome], before.positive) if outcome else (),
        period=before.period or guess.period,
        age=before.age or guess.age,
        death_date=before.death_date or guess.death_date,
        last_hospital_visit=before.last_hospital_visit or guess.last_hospital_visit,
        ignore=before.ignore + guess.ignore,
        detail=before.detail + guess.detail,
        protected=before.protected + guess.protected,
        subgroup=before.subgroup + guess.subgroup,
    )


def _remembered(profiles: dict[str, Profile], earlier: Layout) -> Columns:
    names = Names(profiles)
    features = {name: each for each in earlier.features if (name := names.find(each.name))}
    columns = choices_found(earlier.columns, names)
    kinds = {name: kind for kind in Kind for name in getattr(columns, kind)}
    kinds |= {name: each.kind for name, each in features.items()}
    # Yes and no in words are categories here, and become 1 and 0 again for a model that had those.
    in_words = {name for name, each in profiles.items() if _is_yes_or_no_in_words(each)}
    numbers = (name for name, kind in kinds.items() if kind == Kind.NUMBER)
    return replace(
        columns,
        category=tuple(name for name, kind in kinds.items() if kind == Kind.CATEGORY),
        number=tuple(name for name in numbers if name not in in_words),
        keep=(*columns.keep, *(name for name in features if profiles[name].unfit)),
        wording=columns.wording | {name: each.wording for name, each in features.items()},
    )


def _is_yes_or_no_in_words(profile: Profile) -> bool:
    values = profile.outcomes
    return profile.kind == Kind.CATEGORY and bool(values) and is_yes_or_no(values)


def _guessed(profiles: Sequence[Profile]) -> Columns:
    names = [profile.name for profile in profiles]
    dated = [each.name for each in profiles if all(map(_is_a_date, each.examples))]
    keys = {
        "id": _named(names, ID_NAMES),
        "period": _named(names, PERIOD),
        "outcome": _named([each.name for each in profiles if each.outcomes], OUTCOME),
        "age": _named([each.name for each in profiles if each.kind == Kind.NUMBER], AGE),
        "death_date": _named(dated, DEATH_DATE),
        "last_hospital_visit": _named(dated, LAST_VISIT),
    }
    others = [profile for profile in profiles if profile.name not in keys.values()]
    details = [each.name for each in others if named_like(each.name, DETAIL)]
    unfit = [each.name for each in others if each.unfit or named_like(each.name, PRIVATE)]
    protected = [each for each in others if named_like(each.name, PROTECTED)]
    return Columns(
        id=keys["id"] or "",
        outcome=keys["outcome"] or "",
        period=keys["period"],
        age=keys["age"],
        death_date=keys["death_date"],
        last_hospital_visit=keys["last_hospital_visit"],
        detail=tuple(details),
        ignore=tuple(name for name in unfit if name not in details),
        protected=tuple(each.name for each in protected),
        subgroup=tuple(each.name for each in protected if each.distinct <= MOST_SUBGROUPS),
    )


def _is_a_date(text: str) -> bool:
    return any(read_day(text, order) for order in ORDER_FORMATS)


def poor_values(outcome: Profile, before: Sequence[str]) -> tuple[str, ...]:
    keys = {outcome_key(value) for value in before}
    if not keys and mostly_yes_or_no(outcome.outcomes):
        keys = {YES}
    return tuple(value for value in outcome.outcomes if outcome_key(value) in keys)


def _named(names: Sequence[str], patterns: Sequence[str]) -> str | None:
    found = (name for pattern in patterns for name in names if named_like(name, pattern))
    return next(found, None)
