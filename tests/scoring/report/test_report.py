from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from cohorts.tables import from_frame
from rules.knowledge import suggested_knowledge
from scoring.analysis.stages import analyze
from scoring.evaluation import evaluate
from scoring.report import render, sections
from scoring.report.charts import Axis, ChartRow, bars, intervals
from scoring.report.numbers import p_value, percent
from scoring.settings.analysis import Settings
from tests.examples import COLUMNS, example_findings, example_frame, example_table

HOSTILE = '"><script>x</script>{{7*7}}'


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(str(html))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data if self.lasttag != "style" else ""


def report_on(frame, columns=COLUMNS):
    table = from_frame(frame, columns)
    return Parsed(render(evaluate(table, analyze(table, Settings())), HOSTILE, HOSTILE))


@pytest.fixture(scope="module")
def evaluation():
    return evaluate(example_table(), example_findings())


def test_the_report_has_the_papers_figures_and_its_own(evaluation):
    blocks = [block for section in sections(evaluation) for block in section.blocks]
    figures = {block.title: block for block in blocks if block.kind == "figure"}

    assert {title for title, figure in figures.items() if figure.chart} >= {
        "ROC curve",
        "Calibration",
        "Yield against capacity",
        "Rules left against tau",
        "Claimed against observed rates",
        "Rules per patient",
    }
    assert {"AUC", "Thresholds", "Rules left after each phase", "Shares explained"} < set(figures)
    assert sum(title.startswith("Table ") for title in figures) == 3
    for figure in figures.values():
        assert figure.sentence
        assert {len(row) for row in figure.table.rows} - {1} == {len(figure.table.header)}


def test_the_file_fetches_nothing(evaluation):
    html = render(evaluation)
    assert not Parsed(html).tags & {"script", "link", "img", "iframe", "object"}
    assert "url(" not in html
    assert "@import" not in html


def test_suggested_marks_are_said_to_be_unreviewed(evaluation):
    findings = example_findings()
    settings = Settings(knowledge=suggested_knowledge(findings.rule_set.binning))
    curated = evaluate(example_table(), replace(findings, settings=settings))
    assert "No clinician has reviewed them" in render(evaluation)
    assert "No clinician has reviewed them" not in render(curated)


def test_hostile_names_and_categories_stay_text():
    frame = example_frame(2_000).replace({"insurance": {"Self-paid": HOSTILE}})
    frame = frame.rename(columns={"ed_visits": HOSTILE, "hospital_visit": f"{HOSTILE}!"})

    report = report_on(frame, replace(COLUMNS, outcome=f"{HOSTILE}!", age=None))

    assert not report.tags & {"script"}
    assert report.text.count(HOSTILE) > 8
    assert "Adults and children are not told apart" in report.text


def test_hostile_labels_stay_text_in_charts():
    axis = Axis.spanning(HOSTILE, 1)
    forest = intervals([ChartRow(HOSTILE, None)], axis, label=HOSTILE, reference=(HOSTILE, 0.5))
    for chart in map(Parsed, (forest, bars([(HOSTILE, 1)], axis, label=HOSTILE))):
        assert HOSTILE in chart.text
        assert "script" not in chart.tags
        assert "style" not in chart.attributes


@pytest.mark.parametrize("rows", [36, 400])
def test_a_tiny_table_with_no_test_events_still_gets_a_report(rows):
    frame = example_frame(rows).assign(blank=np.nan)
    frame.loc[frame["year"] == 2021, "hospital_visit"] = np.arange(rows // 4) < 3
    frame.loc[frame["year"].isin([2022, 2023]), "hospital_visit"] = 0

    text = report_on(frame).text

    for gap in ("not estimable", "No rules were mined", "too few of one outcome", "0 outcomes"):
        assert gap in text
    assert not {"nan", "None", "nan%"} & set(text.split())


@pytest.mark.parametrize(
    ("high", "options", "ticks"),
    [
        (0.3, {}, (0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3)),
        (3_557, {"whole": True}, (0, 1_000, 2_000, 3_000, 4_000)),
        (0, {"whole": True}, (0, 1)),
        (0.87, {"low": 0.52}, (0.5, 0.6, 0.7, 0.8, 0.9)),
    ],
)
def test_axes_have_round_ticks(high, options, ticks):
    assert Axis.spanning("", high, **options).ticks == ticks


def test_rounding_does_not_mislead():
    assert [percent(rate) for rate in (0, 0.0001, 0.9999, 1)] == ["0%", "<0.1%", ">99.9%", "100%"]
    assert p_value(0.047) == ".047"
