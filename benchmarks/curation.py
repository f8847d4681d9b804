"""The workbench at the paper's size, and how much of a review outlives new data.

Pages are timed through Django's test client on SQLite: sign-in, audit and rendering, no network.
"""

import random
from collections.abc import Iterator
from datetime import date
from itertools import cycle, product
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from asthma_portal.process import installation
from benchmarks.figures import Figure
from benchmarks.inputs.paper_table import COLUMNS, paper_frame
from cohorts.patient_table import PatientTable
from cohorts.tables import from_frame
from rules.thresholds import Overrides
from scoring.settings.analysis import Settings

if TYPE_CHECKING:
    from benchmarks.drivers.curation_session import ClinicianSession

MANY_RULES = Settings(
    thresholds=Overrides(max_items=4, min_commonality=0.002, min_confidence=0.25, tau=0)
)
BLOCKS = 50
OMOP_PERSONS = 12_000


def measure() -> Iterator[Figure]:
    installation.prepare()
    from benchmarks.drivers.curation_session import ClinicianSession

    earlier, later = _paper_years()
    session = ClinicianSession("paper")
    yield from _carry_over(session, "A year on, paper-size table", earlier, later, MANY_RULES, 90)
    bench = session.bench()
    yield Figure("Rules", len(bench.rule_set), at_least=200_000)
    yield Figure("Current patients", len(bench.analysis.ranking()), at_least=19_000)

    session.start_over()
    yield Figure("The first page after the portal starts", session.cold_start(), "s")
    _work(session, random.Random(0))
    for name, taken in session.timings.items():
        p95 = 1000 * quantiles(taken, n=20, method="inclusive")[-1]
        target = None if name.startswith("whose") else 100
        yield Figure(f"{name.capitalize()}, p95 of {len(taken)}", p95, "ms", at_most=target)

    years = _omop_cohort(2024), _omop_cohort(2025)
    yield from _carry_over(ClinicianSession("omop"), "A year on, OMOP", *years, Settings(), 90)
    for number, (name, tables) in enumerate(_drifted(years[0]).items()):
        yield from _carry_over(ClinicianSession(f"drift-{number}"), name, *tables, Settings())


def _carry_over(
    session: "ClinicianSession",
    name: str,
    earlier: PatientTable,
    later: PatientTable,
    settings: Settings,
    target: float | None = None,
) -> Iterator[Figure]:
    """Every suggestion is accepted on the earlier table, and the draft moves to the later one."""
    session.move_to(earlier, Settings())
    reviewed = session.bench().feature_named
    for feature in reviewed.values():
        session.post("", feature.url, do="accept")
    session.move_to(later, settings)
    marks = session.bench().marks
    seen = [mark for mark in marks if mark.item.feature in reviewed]
    decided = 100 * sum(mark.allowed is not None for mark in seen)
    name = f"{name}: of reviewed features' {len(seen)} ranges, decided"
    yield Figure(name, decided / len(seen), "%", at_least=target)
    yield Figure(f"Of all {len(marks)}, with those of new top features", decided / len(marks), "%")


def _work(session: "ClinicianSession", rng: random.Random) -> None:
    """A whole review with blocks in place, then searches, and edits to a published draft."""
    bench = session.bench()
    for rule in rng.sample(range(len(bench.rule_set)), BLOCKS):
        session.get("a rule's page", f"rules/{rule}/")
        session.post("", f"rules/{rule}/", reason="Not plausible.")
    for feature in bench.to_review:
        session.get("a feature page", feature.url)
        for verb in ("disallow", "allow"):
            number = rng.choice(bench.binning.items_of[feature.name])
            session.post("a mark with its recount", feature.url, do=f"{verb}:{number}")
        session.post("attaching an intervention", feature.url, do="attach", name=feature.label)
        session.post("accepting, with the next feature", feature.url, do="accept")
        session.get("the list of features", "")
    labels = [feature.label for feature in bench.to_review]
    statuses, orders = ("", "allowed", "no_action"), ("", "matched", "confidence", "length")
    for words, status, order in product(range(3), statuses, orders):
        text = ", ".join(rng.sample(labels, words))
        session.get("a rule search", "rules/", text=text, status=status, order=order, page=3)
    session.post("", "publish/", note="The first review.", after=0)
    for feature in bench.to_review[:10]:
        session.post("", feature.url, do=f"disallow:{bench.binning.items_of[feature.name][-1]}")
        session.get("the page for publishing", "publish/")
        session.get("whose reasons change, loaded after it", "publish/patients/")


def _paper_years() -> tuple[PatientTable, PatientTable]:
    frame = paper_frame()
    last = frame["year"].max()
    known_then = frame["hospital_visit"].mask(frame["year"] == last - 1)
    earlier = frame.assign(hospital_visit=known_then)[frame["year"] < last]
    return from_frame(earlier, COLUMNS), from_frame(frame, COLUMNS)


def _drifted(omop: PatientTable) -> dict[str, tuple[PatientTable, PatientTable]]:
    """Pairs of tables that have no patient in common."""
    frame = paper_frame()
    is_first = frame["patient_id"].factorize()[0] % 2 == 0
    first, others = from_frame(frame[is_first], COLUMNS), frame[~is_first]
    return {
        "Other patients, OMOP": (omop, _omop_cohort(2025, seed=1)),
        "Other patients, paper's table": (first, from_frame(others, COLUMNS)),
        "The same, with shifted values": (first, from_frame(_shifted(others), COLUMNS)),
    }


def _shifted(frame: pd.DataFrame) -> pd.DataFrame:
    """In turn, counts fall or rise by half, and measures by half a standard deviation."""
    rng, moved = np.random.default_rng(0), {}
    for sign, (name, counts) in zip(cycle((-1, 1)), frame.filter(like="_visits").items()):
        moved[name] = counts + sign * rng.binomial(counts, 0.5)
    for sign, (name, values) in zip(cycle((-1, 1)), frame.filter(like="measure_").items()):
        moved[name] = (values + sign * values.std() / 2).round(1)
    return pd.DataFrame(dict(frame.items()) | moved)


def _omop_cohort(until: int, seed: int = 0) -> PatientTable:
    """A smaller and shorter table, where one more year moves the cut points much further."""
    from cohorts.records.options import BuildOptions
    from cohorts.sources import build_from_extract
    from cohorts.synthetic import write_extract

    with TemporaryDirectory() as folder:
        write_extract(Path(folder), OMOP_PERSONS, seed, last_year=2025)
        return build_from_extract(Path(folder), BuildOptions(extract_end=date(until, 12, 31))).table
