import json
import sys
from pathlib import Path

import pytest

from asthma_portal import cli
from benchmarks.inputs.known_causes import site_frame
from scoring.commands.setting_options import METHODS
from scoring.settings.analysis import Method
from scoring.sharing.bundle import BUNDLE, read_bundle


@pytest.fixture
def run(tmp_path, monkeypatch, bundle):
    monkeypatch.chdir(tmp_path)
    site_frame(600, seed=0).to_csv("table.csv", index=False)
    Path("north.json").write_bytes(BUNDLE.to_json(bundle))

    def command(line):
        name, *options = line.split()
        columns = ["--id", "id", "--outcome", "outcome"]
        monkeypatch.setattr(sys, "argv", ["asthma-portal", name, "table.csv", *columns, *options])
        cli.main()

    return command


def test_site_bundle_shows_what_it_wrote(run, capsys):
    run("site_bundle --out south.json --features-from north.json --ignore measure_0")

    bundle, shown = read_bundle(Path("south.json").read_bytes()), capsys.readouterr().out
    assert bundle.site == "south"
    assert all(f"- {each.definition.name} (" in shown for each in bundle.features)
    assert 'skipped here: "measure_0"' in shown


def test_analyze_refuses_a_bundle_of_the_same_patients(run):
    run("site_bundle --out own.json")
    site_frame(600, seed=0).iloc[100:].to_csv("table.csv", index=False)
    with pytest.raises(SystemExit, match="from own was made from the same patients"):
        run("analyze --out out --source own.json")


def test_analyze_takes_sources_and_targets(run):
    run("analyze --out out --source north.json --source north.json --target-subgroup language=b")

    summary = json.loads(Path("out/summary.json").read_text())["content"]
    assert [source["site"] for source in summary["transfer"]["sources"]] == ["North"]
    assert [target["name"] for target in summary["second_model"]["targets"]] == ["Language: B"]
    assert "North" in Path("out/model_card.html").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("analyze --out out --source table.csv", "table.csv: This is not a readable site bundle"),
        ("analyze --out out --source absent.json", "Cannot read absent.json"),
        ("analyze --out out --transfer stacking", "but no source"),
        ("analyze --out out --ratios-by-outcome", "needs a target subgroup"),
        ("analyze --out out --target-subgroup language=Z", "No row has"),
        ("site_bundle --out out --target-subgroup tongue=B", "no column named"),
        ("site_bundle --out table.csv", "would overwrite"),
        ("site_bundle --out .", "is a folder"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(run, line, message):
    with pytest.raises(SystemExit, match=message):
        run(line)
    assert not Path("out").exists()


def test_the_help_lists_every_method():
    assert tuple(Method) == METHODS
