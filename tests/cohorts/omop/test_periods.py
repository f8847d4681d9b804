"""Observation periods bound follow-up only where they are spans of enrollment."""

import re

import pytest

from tests.cohorts.omop.extracts import CLINIC, Extract, outcomes

ENROLLED, EHR = 32813, 32817


@pytest.mark.parametrize(
    ("kind", "ended", "said", "leaver"),
    [
        (ENROLLED, "2021-06-15", "are taken .* period_type_concept_id says so", (None, False)),
        (ENROLLED, "2021-02-01", "are not taken .* most end on the day of a visit", (0, True)),
        (EHR, "2021-06-30", "are not taken .* does not say so", (0, True)),
        (0, "2021-06-30", "are taken .* whole months", (None, False)),
        (0, "2021-02-28", "are not taken", (0, True)),
    ],
)
def test_the_type_and_the_ends_decide(kind, ended, said, leaver):
    extract = Extract()
    spans = [(kind, ended)] * 10 + [(kind, "2021-12-31"), (EHR, "2021-02-01")]
    for person, (its_kind, end) in enumerate(spans):
        chart = extract.with_asthma(person).visit("2021-02-01", CLINIC, "J45.909")
        chart.add(
            "observation_period",
            observation_period_start_date="2019-01-01",
            observation_period_end_date=end,
            period_type_concept_id=its_kind,
        )
    chart.visit("2021-12-31", CLINIC)
    cohort = extract.build()
    found = outcomes(cohort)
    fates = [(found.get((person, 2020)), (person, 2021) in found) for person in ("0", "10", "11")]
    assert fates == [leaver, (0, True), (0, True)]
    assert re.search(said, cohort.report.notices[0])
