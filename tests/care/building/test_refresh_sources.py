"""What `refresh` reads, what it does with another kind of source, and whose FHIR ID is whose."""

from datetime import timedelta

import pytest
from django.utils import timezone

from asthma_portal.errors import InputError
from care.actions.refreshes import start_undo
from care.building.reports import refresh_report
from care.building.sources import for_publication, rank_cohort
from care.models import Refresh, Worklist
from cohorts.mapping.actions import map_codes
from cohorts.models import Cohort, Patient
from cohorts.records.options import BuildOptions
from cohorts.report_format import REPORT
from cohorts.sources import build_from_extract
from cohorts.synthetic.claims import write_claims
from cohorts.synthetic.drawing import draw_records
from cohorts.synthetic.plain import plain_files
from cohorts.tables import from_frame
from tests.care.building.test_held_refresh import run_refresh
from tests.examples import COLUMNS, example_frame


def fhir_ids():
    return dict(Patient.objects.exclude(fhir_id="").values_list("record_number", "fhir_id"))


def test_a_folder_of_parts_is_a_table_and_records_are_not(program, worklist, tmp_path):
    today = example_frame(seed=2).query("year == 2024")
    today[:500].to_parquet(tmp_path / "part-0.parquet")
    today[500:].to_parquet(tmp_path / "part-1.parquet")
    run_refresh(tmp_path)
    assert Worklist.objects.live(program).cohort.rows == 1_000
    with pytest.raises(InputError, match="--accept-unclear is for records"):
        run_refresh(tmp_path, "--accept-unclear")
    (tmp_path / "Patient.ndjson").write_text("{}")
    for flags in ([], ["--claims"]):
        with pytest.raises(InputError, match=r"holds a FHIR export, .* Refresh with --fhir"):
            run_refresh(tmp_path, *flags)
    with pytest.raises(InputError, match="--run-out-days is not an option for a FHIR export"):
        run_refresh(tmp_path, "--fhir", "--run-out-days", 30)


def test_a_fhir_id_follows_the_live_data(program, worklist, admin, run_jobs, tmp_path):
    today = example_frame(seed=2).query("year == 2024")
    a, b, c, d = today["patient_id"][:4]

    def refresh_from(ids, rows=today):
        rows.assign(**{"FHIR ID": rows["patient_id"].map(ids)}).to_csv(tmp_path / "t", index=False)
        run_refresh(tmp_path / "t")

    refresh_from(first := {a: "e1", b: "e2", c: "e3"})
    assert fhir_ids() == first
    assert "e1" not in str(list(Worklist.objects.live(program).entries.values("details", "search")))
    with pytest.raises(InputError, match="held back"):
        refresh_from({a: "other"}, today[:100])
    assert fhir_ids() == first
    refresh_from({a: "e2", b: "Patient/e1", d: "e3"}, today[today["patient_id"] != c])
    assert fhir_ids() == {a: "e2", b: "e1", d: "e3"}
    assert Patient.objects.with_fhir_id("e3").get().record_number == d
    assert "each_fhir_id_once" in Patient.objects.with_fhir_id("e3").explain()
    start_undo(refresh=Refresh.objects.first(), by=admin)
    run_jobs()
    assert fhir_ids() == first


def test_a_fhir_id_is_no_feature_and_one_that_two_share_is_nobodys():
    frame = example_frame(40)
    a, b = frame["patient_id"].unique()[:2]
    table = from_frame(frame.assign(fhir_id=frame["patient_id"].replace(b, a)), COLUMNS)
    assert "fhir_id" not in table.values
    assert [id for id, fhir_id in table.fhir_ids().items() if fhir_id != id] == [a, b]


def test_another_kind_of_source_is_held_back_until_it_is_accepted(full_program, tmp_path, capsys):
    made = full_program("asthma")
    for name, text in plain_files(draw_records(1_500, years=3)).items():
        (tmp_path / name).write_text(text)
    other = "The model learned from an OMOP extract, and this data is from plain files."
    with pytest.raises(InputError, match=other):
        run_refresh(tmp_path, "--omop", "--accept-unclear")
    map_codes(program=made.program, kind="visit", meanings={"Ward 9": "stay"}, by=made.user)
    run_refresh(tmp_path, "--plain", "--accept", "We have left OMOP.")
    printed = capsys.readouterr().out
    assert f"Accepted: {other}" in printed
    assert "differ in the mapping of 1 code: Ward 9." in printed
    assert "Visit types: " in printed
    live = Worklist.objects.live(made.program)
    assert not live.cohort.report.options.accept_unclear
    again = refresh_report(made.release, rank_cohort(made.release, live.cohort, None), live)
    assert other in again["notices"][0]
    assert other not in "".join(again["faults"])
    live.cohort.labelled = live.cohort.rows
    with pytest.raises(InputError, match="no current patient"):
        rank_cohort(made.release, live.cohort, None)

    live = Worklist.objects.live(made.program)
    live.release.analysis.pk = 0  # As for the release of a later analysis.
    assert other in for_publication(made.release, live).warning


def test_claims_are_stale_only_after_their_run_out(tmp_path):
    write_claims(tmp_path, draw_records(30, years=2))
    report = build_from_extract(tmp_path, BuildOptions(run_out_days=60)).report
    cohort = Cohort(report_json=REPORT.to_json(report).decode())
    for days, is_stale in ((74, False), (75, True)):
        dated = timezone.localdate() - timedelta(days)
        assert Worklist(cohort=cohort, dated=dated, from_test_rows=False).is_stale is is_stale
