"""How often monitoring cries wolf in a steady year, and how soon it finds a real change."""

from collections.abc import Iterator

import numpy as np

from benchmarks.figures import Figure
from benchmarks.inputs.monitoring_years import SUBGROUP, Change, SimulatedProgram
from scoring.monitoring.slips import slips_in

PATIENTS = 8_000
STEADY_YEARS = {2_000: 100, PATIENTS: 200, 50_000: 40}
CHANGED_YEARS = 40
PLANTED = {
    "Visits rise by half": (Change(everyone=1.5), "", "calibration"),
    "Visits halve": (Change(everyone=0.5), "", "calibration"),
    "Visits rise 2.5 times in a fifth of patients": (Change(subgroup=2.5), SUBGROUP, "calibration"),
    "Half the visits ignore risk": (Change(shuffled=0.5), "", "AUC"),
}


def measure() -> Iterator[Figure]:
    for patients, years in STEADY_YEARS.items():
        alarms = [bool(first_alarms(patients, seed, Change())) for seed in range(years)]
        name = f"Steady years with any alarm, of {years} with {patients:,} patients"
        yield Figure(name, 100 * float(np.mean(alarms)), "%", at_most=10)
    for name, (change, *wanted) in PLANTED.items():
        runs = (first_alarms(PATIENTS, seed, change) for seed in range(CHANGED_YEARS))
        months = [month for run in runs if (month := run.get(tuple(wanted)))]
        found = 100 * len(months) / CHANGED_YEARS
        yield Figure(f"{name}: found within a year", found, "%", at_least=80)
        yield Figure(f"{name}: median wait", float(np.median(months or [np.nan])), "months")


def first_alarms(patients: int, seed: int, change: Change) -> dict[tuple[str, ...], int]:
    """By subgroup and measure, the month in which each alarm was first raised."""
    first: dict[tuple[str, ...], int] = {}
    for month, findings in enumerate(SimulatedProgram(patients, seed, change).months(), start=1):
        for slip in slips_in(findings):
            first.setdefault((slip.subgroup, slip.measure), month)
    return first
