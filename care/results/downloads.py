"""Results and monitoring as CSV files. They count patients, and name none."""

from collections.abc import Iterator
from typing import Any

from asthma_portal.spreadsheets import Cell, to_csv
from scoring.monitoring.findings import MonitoringFindings
from scoring.monitoring.looks import GroupFigures
from scoring.stats.auc import Estimate


def results_file(shown: dict[str, Any], span: list[str]) -> bytes:
    """The figures of the Results page, one a line. `span` is the dates that were asked for."""
    header = ["from", "to", "section", "name", "measure", "value"]
    return to_csv(header, ([*span, *row] for row in _results(shown)))


def monitoring_file(findings: MonitoringFindings) -> bytes:
    """Every followed list's figures, one a line. 0 months is a table's own outcome."""
    header = ["list", "release", "months", "group", "measure", "value", "low", "high"]
    return to_csv(header, _monitoring(findings))


def _results(shown: dict[str, Any]) -> Iterator[list[Cell]]:
    def lines(section: str, name: str, **values: float) -> Iterator[list[Cell]]:
        return ([section, name, measure, round(value, 2)] for measure, value in values.items())

    for stage, count in shown["funnel"]:
        yield from lines("funnel", stage, patients=count)
    for wait in shown["waits"]:
        days = {"median_days": wait.median, "nine_in_ten_days": wait.most}
        yield from lines("waits", wait.name, patients=wait.patients, **days)
    for each in shown["rates"]:
        values = {"patient_years": each.years}
        if shown["is_listed"]:
            values |= {"listed_visits": each.ed_visits, "listed_visits_per_100": each.ed_rate}
        else:
            values |= {"ed_visits": each.ed_visits, "ed_visits_per_100": each.ed_rate}
            values |= {"admissions": each.stays, "admissions_per_100": each.stay_rate}
        yield from lines("hospital", each.group, **values)
    for row in shown["caseloads"]:
        counts = {name: count for name, count in row.items() if name != "owner"}
        yield from lines("caseloads_today", row["owner"], **counts)
    for row in shown["interventions"]:
        yield from lines(
            "interventions", row["intervention"], planned=row["planned"], done=row["done"]
        )
    for status, reason, count in shown["closures"]:
        yield from lines("closures", ": ".join(filter(None, (status, reason))), times=count)


def _monitoring(findings: MonitoringFindings) -> Iterator[list[Cell]]:
    for own in findings.lists:
        named: list[Cell] = [own.dated.isoformat(), own.release]
        for group, reach in own.reach.items():
            for measure, share in vars(reach).items():
                yield [*named, None, group, f"share_{measure}", *_cells(share.interval)]
        for months, look in own.looks.items():
            whole = {"Everyone": look.everyone, "Not enrolled": look.not_enrolled}
            groups = whole | {"Since enrolling": look.enrolled} | look.bands | look.subgroups
            for group, figures in groups.items():
                for measure, value in _measures(figures).items():
                    yield [*named, months, group, measure, *_cells(value)]


def _measures(figures: GroupFigures) -> dict[str, Estimate | float | None]:
    return vars(figures) | {"observed_over_expected": figures.ratio}


def _cells(value: Estimate | float | None) -> list[Cell]:
    three = vars(value).values() if isinstance(value, Estimate) else (value, None, None)
    return [each and round(each, 4) for each in three]
