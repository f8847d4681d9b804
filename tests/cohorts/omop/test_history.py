"""The records behind a feature, and the timeline."""

from datetime import date, timedelta

import numpy as np
import pytest
from django.template.loader import render_to_string

from cohorts.from_records.actions import import_extract
from cohorts.from_records.history import features_with_records, history_of
from cohorts.records import record_file
from cohorts.records.asthma import ASTHMA
from cohorts.records.building import batches
from cohorts.records.catalog.definitions import COUNT
from cohorts.records.history.lines import RecordLine
from cohorts.records.options import BuildOptions
from cohorts.synthetic import write_extract
from tests.cohorts.omop.extracts import ED, END, STAY, Extract


@pytest.fixture
def stored(program, admin):
    options = BuildOptions(extract_end=END)
    return lambda source: import_extract(
        source=source, options=options, name="Extract", program=program, by=admin
    )


@pytest.fixture
def ana(stored, tmp_path):
    extract = Extract()
    extract.add("care_site", care_site_id=1, care_site_name="<script>Mercy</script>")
    chart = extract.with_asthma("ana").visit("2020-12-31", ED, "J45.901")
    chart.visit("2021-01-01", ED, "R05", care_site_id=1).visit("2021-07-02", ED, "R05", "J45.909")
    chart.visit("2021-12-29", ED, "J45.901").visit("2021-12-29", STAY, until="2022-01-05")
    chart.drug("2021-12-01", "Fluticasone inhaler", quantity=1, days_supply=90, refills=2)
    extract.with_asthma("ana 2", "2021-03-01").visit("2021-03-02", ED, "J45.901")
    return stored(extract.write(tmp_path / "cdm"))


def test_three_ed_visits_open_to_those_three_visits(ana):
    assert history_of(ana, "ana").behind("ed_visits").lines == [
        RecordLine(
            date(2021, 12, 29), "Visit", "ED visit, then admitted", "Mainly for asthma · 2 days"
        ),
        RecordLine(date(2021, 7, 2), "Visit", "ED visit", "With asthma"),
        RecordLine(date(2021, 1, 1), "Visit", "ED visit", "<script>Mercy</script>"),
    ]
    earlier = history_of(ana, "ana", "2020").behind("ed_visits")
    assert [line.day for line in earlier.lines] == [date(2020, 12, 31)]
    assert history_of(ana, "ana").behind("age") is None
    assert history_of(ana, "an") is None


def test_the_timeline_places_each_record_and_stops_at_the_index_date(ana):
    history = history_of(ana, "ana")
    lanes = {lane.label: lane.marks for lane in history.timeline.lanes}
    visits = [(round(mark.at), mark.other) for mark in lanes["ED visits"]]
    assert visits == [(0, True), (50, False), (99, False)]
    [controller] = lanes["Controllers"]
    assert controller.length == pytest.approx(100 * 30 / 365)
    html = render_to_string("cohorts/records/_timeline.html", {"history": history})
    assert "Quantity 1 · 90 days · 2 refills" in html
    assert "Mercy" in html
    assert "<script>" not in html


def test_every_count_is_the_number_of_records_listed_for_it(stored, tmp_path, monkeypatch):
    """Small batches and row groups put patients on both sides of their edges."""
    monkeypatch.setattr(batches, "PATIENTS_PER_BATCH", 15)
    monkeypatch.setattr(record_file, "ROWS_PER_GROUP", 50)
    write_extract(tmp_path / "cdm", 40, years=2, last_year=END.year)
    cohort = stored(tmp_path / "cdm")
    table = cohort.table()
    counts = [each for each in ASTHMA.definitions.values() if each.measure is COUNT]
    listed = []
    for patient, period in zip(table.ids, table.period, strict=True):
        history = history_of(cohort, patient, table.layout.periods[period].label)
        listed.append([each.chosen(history.records).sum() for each in counts])
    assert np.sum(listed) > 500
    np.testing.assert_array_equal(listed, table.values[[each.name for each in counts]])


def test_a_cohort_made_from_a_table_has_no_records(cohort):
    assert not features_with_records(cohort)
    assert history_of(cohort, cohort.table().ids[0]) is None


@pytest.mark.parametrize("index_date", [None, date(2021, 6, 30)])
def test_within_a_year_no_one_would_be_ranked_on_last_years_row(
    index_date, program, admin, tmp_path
):
    extract = Extract()
    extract.with_asthma("lapsed", "2019-03-01").visit("2020-06-30", ED, "J45.901")
    extract.with_asthma("current", "2020-07-01").visit("2021-06-30", ED, "R05")
    source, options = extract.write(tmp_path / "cdm"), BuildOptions(index_date=index_date)
    cohort = import_extract(source=source, options=options, name="June", program=program, by=admin)
    table = cohort.table()
    ranked = table.take(table.last_rows(~table.labelled))
    assert ranked.ids == ["current"]
    assert table.layout.periods[ranked.period[0]].end == date(2021, 6, 30)
    assert table.take(table.outcome).ids == ["lapsed"]


def test_a_crowded_lane_has_a_mark_a_week_and_still_counts_every_record(stored, tmp_path):
    extract = Extract()
    chart = extract.with_asthma("ana", "2021-03-01")
    for number in range(700):
        chart.drug(str(END - timedelta(number % 70)), "Albuterol inhaler", quantity=1 + number)
    history = history_of(stored(extract.write(tmp_path / "cdm")), "ana")
    [lane] = [each for each in history.timeline.lanes if each.label == "Rescue inhalers"]
    assert (len(lane.marks), lane.records) == (10, history.behind("saba_orders").count)
    assert sorted(mark.at for mark in lane.marks) == [mark.at for mark in lane.marks]
    html = render_to_string("cohorts/records/_timeline.html", {"history": history})
    assert f"and {lane.marks[0].more} more within a week" in html
    assert "one mark stands for a week" in html
    assert f"The latest of {history.year.count} records of the year" in html
