"""The snapshot at the top of a patient's page."""

import re

import pytest
from django.template.loader import render_to_string
from django.utils.html import strip_tags

from cohorts.from_records.actions import import_extract
from cohorts.from_records.history import history_of
from cohorts.records.history.snapshot import snapshot_of
from cohorts.records.options import BuildOptions
from tests.cohorts.omop.extracts import ED, END, STAY, Extract


@pytest.fixture
def history(program, admin, tmp_path):
    def of_ana(extract):
        source, options = extract.write(tmp_path / "cdm"), BuildOptions(extract_end=END)
        cohort = import_extract(source=source, options=options, name="A", program=program, by=admin)
        return history_of(cohort, "ana")

    return of_ana


def words(history):
    html = render_to_string("care/_snapshot.html", {"snapshot": snapshot_of(history)})
    return re.sub(r"(\s|&nbsp;)+", " ", strip_tags(html))


def test_it_has_recent_medicines_and_the_latest_of_each_record(history):
    extract = Extract()
    chart = extract.with_asthma("ana").visit("2020-06-01", STAY, "J45.901")
    chart.visit("2021-03-01", ED, "R05").visit("2021-07-02", ED, "J45.901")
    chart.visit("2021-12-31", 9202, "J45.909")
    chart.drug("2021-02-01", "Fluticasone inhaler", days_supply=30, refills=1)
    chart.drug("2021-03-01", "Montelukast tablet", days_supply=30, refills=11)
    chart.drug("2021-08-01", "Albuterol inhaler").drug("2021-11-01", "Albuterol inhaler")
    chart.drug("2021-12-01", "Salmeterol inhaler")
    chart.reading("2021-02-01", "82668-5", 12).reading("2021-09-01", "82668-5", 21)
    ana = history(extract)
    text = words(ana)
    assert (
        "LABA with no steroid in it: Salmeterol inhaler Dec 1 "
        "Controller: Montelukast tablet Mar 1 Rescue: Albuterol inhaler Nov 1 "
    ) in text
    assert "Fluticasone" not in text
    assert "Last ED visit Jul 2, 2021 mainly for asthma" in text
    assert "Last admission None in the past year" in text
    assert "Asthma Control Test 21 on Sep 1, 2021" in text
    [lane] = [each for each in ana.timeline.lanes if each.label == "Controllers"]
    assert [mark.line.title for mark in lane.marks] == ["Fluticasone inhaler", "Montelukast tablet"]


def test_an_absent_feed_is_no_data_and_not_none(history):
    extract = Extract()
    extract.with_asthma("ana").visit("2021-07-02", ED, "J45.901")
    text = words(history(extract))
    assert "as last ordered No data" in text
    assert "Asthma Control Test No data" in text
