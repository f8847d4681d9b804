"""Absent data is never shown as 0: not in a feature, a lane, or the records behind a value."""

import re
import shutil
from datetime import date

import pandas as pd
import pytest
from django.template.loader import render_to_string

from cohorts.from_records.actions import import_extract
from cohorts.from_records.history import history_of
from cohorts.happenings import Happenings
from cohorts.records import record_file
from cohorts.records.options import BuildOptions
from cohorts.sources import build_from_extract
from cohorts.synthetic import write_extract
from tests.cohorts.omop.extracts import ED, END, Extract, built, outcomes, rows_of

DRUGS = ("drug_exposure", "drug_exposure_start_date")


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cdm")
    write_extract(folder, 1_500, years=3, last_year=END.year)
    return folder


@pytest.fixture
def without(whole, tmp_path):
    def cut(table, column, start, end, only="index == index"):
        folder = shutil.copytree(whole, tmp_path / end)
        rows = pd.read_parquet(folder / f"{table}.parquet")
        lost = pd.to_datetime(rows[column]).between(start, end) & rows.eval(only)
        rows[~lost].to_parquet(folder / f"{table}.parquet", index=False)
        return folder

    return cut


def blank_years(cohort, feature):
    blank = rows_of(cohort)[feature].isna().groupby(level=1)
    assert blank.all().equals(blank.any())
    return [year for year, is_blank in blank.all().items() if is_blank]


def page(source, program, admin, feature):
    options = BuildOptions(extract_end=END)
    cohort = import_extract(source=source, options=options, name="E", program=program, by=admin)
    history = history_of(cohort, cohort.table().ids[-1])
    return (
        " ".join(render_to_string("cohorts/records/_timeline.html", {"history": history}).split()),
        render_to_string("cohorts/records/_records.html", {"listing": history.behind(feature)}),
    )


def test_a_whole_extract_has_no_gaps(whole):
    cohort = built(whole)
    assert not cohort.report.notices
    assert not blank_years(cohort, "saba_orders")


@pytest.mark.parametrize(
    ("start", "end", "years", "years_of_90_days"),
    [
        ("2019-01-01", "2021-12-31", [2019, 2020, 2021], [2019, 2020, 2021]),
        ("2020-08-01", "2021-12-31", [2020, 2021], [2020, 2021]),
        ("2019-01-01", "2020-05-31", [2019, 2020], [2019]),
        ("2020-03-01", "2020-04-20", [2020], []),
        ("2020-03-01", "2020-03-10", [], []),
    ],
    ids=["empty", "stopped", "began late", "paused", "a short delay"],
)
def test_a_count_is_blank_where_its_feed_was_silent(without, start, end, years, years_of_90_days):
    cohort = built(without(*DRUGS, start, end))
    assert blank_years(cohort, "saba_orders") == years
    assert blank_years(cohort, "saba_orders_90_days") == years_of_90_days
    assert not blank_years(cohort, "ed_visits")


def test_a_feed_that_comes_back_later_changes_no_earlier_feature(without):
    """On New Year's Eve, three quiet weeks are not yet a gap, whatever follows them."""
    paused, stopped = (
        rows_of(built(without(*DRUGS, "2020-12-10", end))).xs(2020, level=1)
        for end in ("2020-12-31", "2021-12-31")
    )
    pd.testing.assert_frame_equal(paused, stopped)


def test_outcomes_are_unknown_where_ed_visits_stopped_coming(without):
    visits = ("visit_occurrence", "visit_start_date")
    cohort = built(without(*visits, "2021-05-01", "2021-12-31", f"visit_concept_id == {ED}"))
    known = {year for (_, year), outcome in outcomes(cohort).items() if outcome is not None}
    assert known == {2019}
    assert blank_years(cohort, "ed_visits") == [2021]
    assert re.search("no ED visits from about 2021-0[45].*follow 2020", cohort.report.notices[0])


def test_nobody_is_followed_through_a_pause_in_ed_visits(without):
    visits = ("visit_occurrence", "visit_start_date")
    source = without(*visits, "2021-03-01", "2021-08-31", f"visit_concept_id == {ED}")
    cohort = build_from_extract(source, BuildOptions(extract_end=END), for_worklist=True)
    history = Happenings.from_bytes(cohort.happenings).outcomes
    assert 45 <= history.follow(history.ids, date(2020, 12, 31)).days.max() <= 65
    assert history.follow(history.ids, date(2021, 9, 30)).days.max() == 92


def test_lanes_and_records_say_when_a_feed_stopped(without, program, admin):
    source = without(*DRUGS, "2021-02-01", "2021-12-31")
    for html in page(source, program, admin, "biologic_orders"):
        assert "Data is absent" in html
        assert re.search(
            "next to no drug records from about 2021-(01-25|02-01) to 2021-12-31", html
        )
        assert "has no record of this" not in html


@pytest.mark.parametrize("lack", ["table", "table, in version 1", "names"])
def test_no_lane_says_0_of_what_could_not_be_seen(lack, program, admin, tmp_path, monkeypatch):
    extract = Extract()
    ana = extract.with_asthma("ana", date(2021, 3, 1))
    if lack == "names":
        ana.drug("2021-03-01", "00054")
    if "version 1" in lack:
        write = record_file.records_part
        monkeypatch.setattr(  # Its one part was the whole file.
            "cohorts.records.building.batches.records_part",
            lambda about, *rows: write(record_file.About(about.units), *rows),
        )
        monkeypatch.setattr("cohorts.records.building.cohort.joined", b"".join)
    timeline, records = page(extract.write(tmp_path / "cdm"), program, admin, "saba_orders")
    lanes = {lane.partition("<")[0]: lane for lane in timeline.split('<th scope="row">')}
    assert '<td class="num">No data</td>' in lanes["Rescue inhalers"]
    assert '<td class="num">0</td>' in lanes["ED visits"]
    assert "Data is absent" in records
