"""The workbench at the paper's size, and how much of a review outlives another year of data.

Pages are timed through Django's test client on SQLite: sign-in, audit and rendering, no network.
"""

import random
from collections.abc import Iterator
from datetime import date
from itertools import product
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from asthma_portal.process import installation
from benchmarks.figures import Figure
from benchmarks.paper_table import COLUMNS, paper_frame
from cohorts.patient_table import PatientTable
from cohorts.tables import from_frame
from rules.thresholds import Overrides
from scoring.settings.analysis import Settings

if TYPE_CHECKING:
    from benchmarks.curation_session import ClinicianSession

MANY_RULES = Settings(
    thresholds=Overrides(max_items=4, min_commonality=0.002, min_confidence=0.25, tau=0)
)
BLOCKS = 50
OMOP_PERSONS = 12_000


def measure() -> Iterator[Figure]:
    installation.prepare()
    from benchmarks.curation_session import ClinicianSession

    earlier, later = _paper_years()
    session = ClinicianSession("paper")
    yield _carry_over(session, "paper-size table", earlier, later, MANY_RULES)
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

    yield _carry_over(ClinicianSession("omop"), "OMOP extract", *_omop_years(), Settings())


def _carry_over(
    session: "ClinicianSession",
    name: str,
    earlier: PatientTable,
    later: PatientTable,
    settings: Settings,
) -> Figure:
    """Every suggestion is accepted on the earlier table, and the draft moves to the later one."""
    session.move_to(earlier, Settings())
    reviewed = session.bench().feature_named
    for feature in reviewed.values():
        session.post("", feature.url, do="accept")
    session.move_to(later, settings)
    marks = [mark for mark in session.bench().marks if mark.item.feature in reviewed]
    share = 100 * sum(mark.allowed is not None for mark in marks) / len(marks)
    return Figure(f"A year on, {name}: of {len(marks)} ranges, decided", share, "%", at_least=90)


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


def _omop_years() -> list[PatientTable]:
    """A smaller and shorter table, where one more year moves the cut points much further."""
    from cohorts.records.options import BuildOptions
    from cohorts.sources import build_from_extract
    from cohorts.synthetic import write_extract

    with TemporaryDirectory() as folder:
        write_extract(Path(folder), OMOP_PERSONS, last_year=2025)
        ends = (BuildOptions(extract_end=date(year, 12, 31)) for year in (2024, 2025))
        return [build_from_extract(Path(folder), options).table for options in ends]
