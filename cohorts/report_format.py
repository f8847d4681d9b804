"""How the report of a cohort that was built from records is stored."""

from typing import Any

from asthma_portal.formats import Format, Upgrade
from cohorts.records.codes.mapping import Tally
from cohorts.records.report import Report


def _name_the_condition(report: dict[str, Any]) -> dict[str, Any]:
    report["with_condition"] = report.pop("with_asthma")
    return report | {"condition": "asthma"}


def _name_the_source(report: dict[str, Any]) -> dict[str, Any]:
    return report | {"source": "omop"}


REPORT = Format("OMOP report", Report, (Upgrade(_name_the_condition), Upgrade(_name_the_source)))
TALLY = Format("code tally", Tally)
