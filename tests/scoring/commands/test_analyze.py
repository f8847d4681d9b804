import csv
import gzip
import json
import subprocess
import sys

import pytest

from asthma_portal import cli
from cohorts.tables.cells.numbers import Numbers
from rules.items import Item
from rules.knowledge import Intervention, Knowledge, Mark, write_knowledge
from scoring.commands.analyze import FILES
from scoring.risk import encoding
from tests.examples import example_frame

COLUMNS = ["--id", "patient_id", "--outcome", "hospital_visit", "--period", "year"]


@pytest.fixture
def analyze(tmp_path, monkeypatch):
    """Runs the command in a scratch folder, and returns the worklist's lines."""
    monkeypatch.chdir(tmp_path)
    example_frame(2_400).to_csv("table.csv", index=False)

    def run(*options, table="table.csv"):
        arguments = ["analyze", table, *COLUMNS, "--detail", "name", "--out", "out", *options]
        monkeypatch.setattr(sys, "argv", ["asthma-portal", *arguments])
        cli.main()
        return list(map(json.loads, (tmp_path / "out/worklist.jsonl").read_text().splitlines()))

    return run


def test_it_writes_every_file_and_a_worklist_in_the_promised_form(analyze, tmp_path, capsys):
    lines = analyze()
    rule = lines[0]["rules"][0]
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == sorted(FILES)
    assert [line["rank"] for line in lines] == list(range(1, 601))
    assert {line["id"] for line in lines} == {f"{number:05}" for number in range(600)}
    assert sum(line["flagged"] for line in lines) == 60
    assert {"grade", "expected_rate", "with_outcome", "matched", "interventions"} <= rule.keys()
    assert rule["items"][0].keys() in ({"feature", "values"}, {"feature", "above", "up_to"})
    assert "No clinician has reviewed" in capsys.readouterr().out


@pytest.mark.parametrize(
    "options",
    [["--age", "age", "--subgroup", "ed_visits", "--target-subgroup", "smoker=1"], ["--period="]],
)
def test_narrow_counts_and_batches_of_rows_change_no_file(analyze, tmp_path, monkeypatch, options):
    def files():
        analyze(*options)
        return [(tmp_path / "out" / name).read_bytes() for name in FILES]

    with monkeypatch.context() as patch:
        patch.setattr(Numbers, "narrowed", lambda numbers: numbers)
        plain = files()
    monkeypatch.setattr(encoding, "BATCH_ROWS", 250)
    assert files() == plain


def test_it_scores_another_table_and_text_stays_text(analyze, tmp_path):
    current = example_frame(80, seed=1).query("year == 2024").drop(columns="hospital_visit")
    current.iloc[0, 0] = '=HYPERLINK("x")'
    (tmp_path / "new.csv.gz").write_bytes(gzip.compress(current.to_csv(index=False).encode()))
    lines = analyze("--score", "new.csv.gz")
    sheet = csv.DictReader((tmp_path / "out/worklist.csv").read_text("utf-8-sig").splitlines())
    assert {line["id"] for line in lines} == set(current["patient_id"])
    assert '\'=HYPERLINK("x")' in [row["id"] for row in sheet]


def test_broken_patients_to_score_are_refused_by_name_unless_accepted(analyze, tmp_path):
    example_frame(800, seed=1).query("year == 2024").assign(ed_visits=None).to_csv(
        "new.csv", index=False
    )
    with pytest.raises(SystemExit, match=r"(?i)ed.visits"):
        analyze("--score", "new.csv")
    assert not (tmp_path / "out").exists()
    assert len(analyze("--score", "new.csv", "--accept", "The ED feed has ended.")) == 200


def test_a_leak_is_named_and_the_patients_to_score_need_not_have_it(analyze, tmp_path, capsys):
    frame = example_frame(2_400)
    leak = (frame["hospital_visit"].fillna(0) == 1) | (frame["bmi"] > 32)
    frame.assign(any_visit=leak).to_csv("table.csv", index=False)
    frame.query("year == 2024").to_csv("new.csv", index=False)
    assert len(analyze("--score", "new.csv")) == 600
    for shown in (capsys.readouterr().out, (tmp_path / "out/report.html").read_text()):
        assert "“any_visit” gives the outcome away, so it was left out. Some of its" in shown


def test_without_an_id_column_row_numbers_serve(analyze, tmp_path, monkeypatch):
    example_frame(400).drop(columns=["patient_id", "name", "year"]).to_csv("bare.csv", index=False)
    arguments = ["analyze", "bare.csv", "--outcome", "hospital_visit", "--out", "out"]
    monkeypatch.setattr(sys, "argv", ["asthma-portal", *arguments])
    cli.main()
    lines = map(json.loads, (tmp_path / "out/worklist.jsonl").read_text().splitlines())
    assert {line["id"] for line in lines} == {str(row) for row in range(5, 402, 4)}


def test_a_curation_file_decides_the_reasons_and_their_interventions(analyze, tmp_path, capsys):
    mark = Mark(Item("smoker", values=("1",)), True, ("Offer help to quit",))
    knowledge = Knowledge((mark,), (Intervention("Offer help to quit"),))
    (tmp_path / "knowledge.toml").write_bytes(write_knowledge(knowledge))
    rules = [rule for line in analyze("--curation", "knowledge.toml") for rule in line["rules"]]
    assert {(rule["sentence"], *rule["interventions"]) for rule in rules} == {
        ("Smoker: yes.", "Offer help to quit")
    }
    assert "No clinician" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "content", "cause"),
    [
        (["--outcome", "admitted"], None, "admitted"),
        (["--min-confidence", "50"], None, "confidence must be a share"),
        (["--score", "nowhere.csv"], None, "nowhere.csv"),
        (["--out", "table.csv"], None, "a file is in the way"),
        ([], b"", "empty"),
        ([], b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not"),
        ([], example_frame(100).assign(hospital_visit=0).to_csv().encode(), "Both poor and good"),
    ],
    ids=["column", "threshold", "file", "folder", "empty", "picture", "one outcome"],
)
def test_bad_input_names_the_cause_and_writes_nothing(analyze, tmp_path, options, content, cause):
    if content is not None:
        (tmp_path / "table.csv").write_bytes(content)
    with pytest.raises(SystemExit, match=f"Error: .*{cause}"):
        analyze(*options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", cli.COMMANDS)
def test_help_loads_no_heavy_library(command):
    script = [sys.executable, "-X", "importtime", "-m", "asthma_portal", command, "--help"]
    done = subprocess.run(script, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "usage: asthma-portal" in done.stdout
    assert not imported & {"django", "numpy", "pandas", "pyarrow", "celery"}


CHECKS = """
[[checks]]
name = "ED visits without steroids"
items = [{ feature = "ed_visits", above = 0 }, { feature = "Steroid_Courses", up_to = 0 }]
interventions = ["Review the therapy", "Spirometry"]

[[checks]]
name = "Misspelled"
items = [{ feature = "ed_vists", above = 0 }]

[interventions.Spirometry]
only_if = [{ feature = "age", above = 40 }]
"""


def test_a_file_of_checks_alone_is_applied_to_every_patient(analyze, tmp_path, capsys):
    (tmp_path / "checks.toml").write_text(CHECKS)
    lines = analyze("--curation", "checks.toml")
    patients = example_frame(2_400).query("year == 2024").set_index("patient_id")
    for line in lines:
        own = patients.loc[line["id"]]
        offered = ["Review the therapy", "Spirometry"][: 1 + (own.age > 40)]
        check = {"name": "ED visits without steroids", "interventions": offered}
        assert line["checks"] == ([check] if own.ed_visits and not own.steroid_courses else [])
    assert {line["flagged"] for line in lines if line["checks"]} == {True, False}
    assert lines[0]["rules"]
    assert (
        "“Misspelled” is never met: the data has no feature “ed_vists”" in capsys.readouterr().out
    )
    sheet = csv.DictReader((tmp_path / "out/worklist.csv").read_text("utf-8-sig").splitlines())
    assert [bool(row["checks"]) for row in sheet] == [bool(line["checks"]) for line in lines]
