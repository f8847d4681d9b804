"""What a build recognizes with no vocabulary, and what a site's mapping changes."""

from datetime import date

import pytest

from asthma_portal.errors import InputError
from cohorts.records.asthma import ASTHMA
from cohorts.records.codes.mapping import MappedCode
from cohorts.records.codes.mapping_file import read_mapping, write_mapping
from cohorts.records.history.patient import History
from cohorts.records.record_file import RecordFile
from tests.cohorts.omop.extracts import STAY, Extract, outcomes, values
from tests.cohorts.records.rows import Rows

DAY = "2020-06-01"


def with_drugs(**drugs):
    extract = Extract()
    for person, codes in drugs.items():
        chart = extract.with_asthma(person)
        for code in codes:
            chart.drug(DAY, str(code))
    return extract


def test_bare_ndcs_are_counted_and_named_and_hide_only_what_needs_a_name():
    statin = "00071015523"
    cohort = with_drugs(
        ana=["0173-0682-20", "00173068224", *[statin] * 3],
        bo=["amoxicillin"],
        cy=["albuterol", "albuterol", statin],
    ).build()
    features = ("saba_orders", "distinct_asthma_medications", "ics_orders", "antibiotic_orders")
    assert values(cohort, "ana", 2020, *features) == (2, 1, 0, None)
    assert values(cohort, "bo", 2020, *features) == (0, 0, 0, 1)
    assert values(cohort, "cy", 2020, *features) == (2, 1, 0, None)
    assert any("unlisted NDC or RxNorm code: 4." in each for each in cohort.report.notices)
    file = RecordFile(cohort.records)
    history = History(ASTHMA, file.of("ana", "2020"), date(2020, 12, 31), file.about.units, ())
    assert history.behind("saba_orders").lines[0].title.startswith("Albuterol")
    assert history.behind("antibiotic_orders").absences
    assert not history.behind("ics_orders").absences


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        (range(900_000, 900_200), (None, None)),
        ([312615, 312617, 200224, 896209], (1, 0)),
    ],
)
def test_bare_numbers_are_rxnorm_codes_only_if_enough_of_them_are_listed(others, expected):
    cohort = with_drugs(ana=[745679], bo=[314076], cy=others).build()
    assert tuple(values(cohort, each, 2020, "saba_orders")[0] for each in ("ana", "bo")) == expected


def test_a_local_number_is_not_read_from_the_text_beside_it():
    rows = Rows()
    for name, system in {"ana": "ICD9", "bo": "local"}.items():
        rows.person(name)
        rows.visit(name, DAY, "office", "I10")
        code = rows.code("diagnoses", "49390", system=system, value="49390")
        rows.add("diagnoses", person=name, day=DAY, code=code)
    assert rows.build().table.ids == ["ana"]


def test_a_mapping_settles_what_the_lists_do_not_and_leaves_what_they_do():
    extract = Extract()
    ana = extract.with_asthma("ana").visit("2021-03-01", 0, "J45.901", visit_source_value="HOSP")
    ana.visit(DAY, STAY, "J18.9", visit_source_value="HOSP")
    ana.visit("2020-08-01", 0, "J18.9", visit_source_value="10014354|22741225")
    ana.drug(DAY, "M17").drug(DAY, "M17", route_source_value="Topical").drug(DAY, "albuterol")
    for name, plan in {"bo": "Gold", "cy": "Medicaid"}.items():
        cells = {"payer_source_value": "Acme", "plan_source_value": plan}
        extract.with_asthma(name).add(
            "payer_plan_period", payer_plan_period_start_date=DAY, **cells
        )
    before = extract.build()
    assert outcomes(before)["ana", 2020] == 0
    assert [each.in_words for each in before.report.recognition] == [
        "4 of 6 records recognized. Not recognized: (blank) (1); HOSP (1)",
        "1 of 3 records recognized. Not recognized: M17 (2)",
        "1 of 2 records recognized. Not recognized: Acme / Gold (1)",
    ]
    mapping = (
        MappedCode("visit", "HOSP", "ed"),
        MappedCode("visit", "(blank)", "none"),
        MappedCode("drug", "M17", "ics_laba"),
        MappedCode("drug", "albuterol", "none"),
        MappedCode("payer", "Acme", "private"),
    )
    after = extract.build(mapping=mapping)
    assert outcomes(after)["ana", 2020] == 1
    features = (
        "inpatient_stays",
        "ed_visits",
        "ics_laba_orders",
        "controller_orders",
        "saba_orders",
    )
    assert values(after, "ana", 2020, *features) == (1, 0, 1, 1, 0)
    assert [values(after, each, 2020, "insurance")[0] for each in ("bo", "cy")] == [
        "private",
        "public",
    ]
    visits, *_ = after.report.recognition
    assert visits.recognized == {
        "Outpatient visit": 3,
        "ED visit": 1,
        "Hospital stay": 1,
        "None of these": 1,
    }
    assert not any(each.unknown for each in after.report.recognition)


def test_the_file_gives_back_each_code_and_holds_no_formula():
    codes = ("00123", "=HYPERLINK(1)", "-5", 'a, "b" é', "NA")
    mapping = tuple(sorted(MappedCode("drug", code, "none") for code in codes))
    data = write_mapping(mapping)
    assert b",=" not in data
    assert read_mapping(data + b"\r\n,,\r\n", ASTHMA.choices) == mapping


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (None, "first row must be kind,code,meaning"),
        (b"visit,\xff,ed", "not a CSV file in UTF-8"),
        (b"visit,X", "Row 2 of the mapping needs a kind"),
        (b"ward,X,ed", "Use visit, drug, payer"),
        (b"visit,X,ed\nvisit,Y,saba", "Row 3 .* For a visit, use ed, stay"),
        (b"visit,X,ed\nvisit,X ,stay", "two meanings"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(rows, cause):
    with pytest.raises(InputError, match=cause):
        read_mapping(b"kind,code,meaning\n" + rows if rows else b"", ASTHMA.choices)
