"""The forms that an export comes in, and those that are refused."""

import pandas as pd
import pytest

from asthma_portal.errors import InputError
from tests.cohorts.claims.exports import ASTHMA, ATTACK, Export
from tests.cohorts.omop.extracts import built, values


@pytest.fixture
def export():
    export = Export()
    export.with_asthma("7").ed("2020-06-13", ATTACK, "E669").fill("2020-06-13")
    return export


def test_the_older_layout_in_other_formats(export, tmp_path):
    frames = export.frames()
    members, lines, fills = (
        each.rename(columns={"person_id": "patient_id"}) for each in frames.values()
    )
    members.to_parquet(tmp_path / "ELIGIBILITY.parquet")
    lines["claim_start_date"] = pd.to_datetime(lines["claim_start_date"]).dt.strftime("%d/%m/%Y")
    lines[:1].to_csv(tmp_path / "medical_claim_1.csv.gz", sep=";", index=False)
    lines[1:].to_csv(tmp_path / "medical_claim_2.csv.gz", sep=";", index=False)
    fills.to_csv(tmp_path / "input_layer__pharmacy_claim.tsv", sep="\t", index=False)
    names = ("days_since_ed_visit", "obesity", "saba_orders")
    assert values(built(tmp_path), "7", 2020, *names) == (201, 1, 1)


def test_amounts_claim_types_and_payers_may_be_withheld(export, tmp_path):
    export.tables["eligibility"][0] |= {"race": "African-American", "email": "a@example.org"}
    for name, frame in export.frames().items():
        kept = frame.drop(columns=["paid_amount", "claim_type"], errors="ignore")
        kept.to_csv(tmp_path / f"{name}.csv", index=False)
    cohort = built(tmp_path)
    names = ("principal_asthma_ed_visits", "saba_orders", "race", "insurance_plans")
    assert values(cohort, "7", 2020, *names) == (1, 1, "Black or African American", None)
    assert cohort.table.details["email"].tolist() == ["a@example.org"]
    assert any("No medical claim has an amount" in each for each in cohort.report.notices)
    assert [each.kind for each in cohort.report.recognition] == ["visit", "drug"]


def test_a_few_strays_are_counted_and_an_unknown_place_is_left_to_map(export):
    export.member("8").clinician("", "11", ASTHMA).clinician("2020-03-01", "99", ASTHMA)
    export.tables["medical_claim"][0]["person_id"] = "stranger"
    del export.tables["pharmacy_claim"]
    cohort = export.build()
    assert any("person is not in eligibility: 2." in each for each in cohort.report.notices)
    assert "place of service 99" in repr(cohort.report.recognition)
    assert values(cohort, "7", 2020, "saba_orders") == (None,)


@pytest.mark.parametrize(
    ("table", "cells", "cause"),
    [
        ("medical_claim", {"claim_start_date": "soon"}, r'medical_claim.csv: .*row 3: "soon"'),
        ("pharmacy_claim", {"ndc_code": "8.51132E+07"}, r"pharmacy_claim.csv: .*row 2: .*rounded"),
        ("eligibility", {"enrollment_start_date": ""}, "no span of enrollment"),
    ],
)
def test_a_bad_cell_is_named(export, table, cells, cause):
    export.tables[table][-1] |= cells
    with pytest.raises(InputError, match=cause):
        export.build()


def test_an_export_that_lacks_a_piece_is_refused(export, tmp_path):
    lines = export.write(tmp_path) / "medical_claim.csv"
    text = lines.read_text()
    lines.write_text(text[:-40])
    with pytest.raises(InputError, match=r"medical_claim.csv: .*row 3"):
        built(tmp_path)
    lines.write_text(text.replace("revenue_center_code", "other"))
    with pytest.raises(InputError, match="lacks columns that it needs: revenue_center_code"):
        built(tmp_path)
    lines.unlink()
    with pytest.raises(InputError, match="no medical_claim table"):
        built(tmp_path)
    for part in (1, 3):
        (tmp_path / f"medical_claim_{part}.csv").write_text(text)
    with pytest.raises(InputError, match="medical_claim table has no part 2"):
        built(tmp_path)


def test_tables_that_do_not_fit_each_other_are_refused_until_accepted(export):
    for name in range(11):
        export.member(f"fills {name}").fill("2020-03-01")
        export.member(f"ward {name}").clinician("2020-03-01", "21", ASTHMA)
    del export.tables["eligibility"][-3:]
    with pytest.raises(InputError, match="3 of 23 people with claims are not in eligibility"):
        export.build()
    said = " ".join(export.build(accept_unclear=True).report.notices)
    assert "11 of 12 people with pharmacy claims have no medical claim" in said
    assert "11 of 11 people whom clinicians billed for care on a ward" in said
