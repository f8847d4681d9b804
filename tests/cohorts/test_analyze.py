"""What `analyze` makes of a table as REDCap and a laboratory would write it."""

import json
import sys

import numpy as np
import pandas as pd

from asthma_portal.cli import main
from cohorts.columns import COLUMNS, Columns


def test_bounds_and_answers_reach_the_worklist_as_they_were_meant(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    egfr, smoker = random.integers(20, 100, 1_200), random.random(1_200) < 0.4
    frame = pd.DataFrame(
        {
            "egfr": np.where((egfr > 60) & (random.random(1_200) < 0.5), ">60", egfr.astype(str)),
            "smoker": np.where(smoker, "Checked", "Unchecked"),
            "y": (random.random(1_200) < 0.05 + 0.25 * smoker + 0.4 * (egfr > 80)).astype(int),
        }
    )
    frame.to_csv(tmp_path / "past.csv", index=False)
    frame.assign(smoker=smoker.astype(int)).drop(columns="y").to_csv(
        tmp_path / "now.csv", index=False
    )
    files = [str(tmp_path / name) for name in ("past.csv", "now.csv")]
    options = [files[0], "--score", files[1], "--outcome", "y", "--out", str(tmp_path)]
    monkeypatch.setattr(sys, "argv", ["asthma-portal", "analyze", *options])
    main()

    lines = list(map(json.loads, (tmp_path / "worklist.jsonl").read_text().splitlines()))
    assert smoker[[int(line["id"]) - 2 for line in lines[:60]]].all()
    items = [item for line in lines for rule in line["rules"] for item in rule["items"]]
    assert {"feature": "smoker", "values": ["Checked"]} in items
    assert max(item.get("above") or 0 for item in items) == 60


def test_a_cohort_from_records_ranks_only_its_last_year(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    visits = random.poisson(1, 600)
    poor = (random.random(600) < 0.1 + 0.2 * visits).astype(int)
    past = pd.DataFrame({"id": range(600), "year": 2020, "visits": visits, "y": poor})
    unknown = pd.DataFrame({"id": [1, 2, 2], "year": [2021, 2021, 2022], "visits": 1})
    pd.concat([past, unknown]).to_csv(tmp_path / "cohort.csv", index=False)
    columns = Columns(id="id", outcome="y", period="year", last_period_is_current=True)
    (tmp_path / "columns.json").write_bytes(COLUMNS.to_json(columns))
    monkeypatch.chdir(tmp_path)
    options = ["cohort.csv", "--columns", "columns.json", "--out", "."]
    monkeypatch.setattr(sys, "argv", ["asthma-portal", "analyze", *options])
    main()

    lines = (tmp_path / "worklist.jsonl").read_text().splitlines()
    assert [json.loads(line)["id"] for line in lines] == ["2"]
