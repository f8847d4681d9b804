"""Judge the analyze command by its worklist, on rows whose outcomes it is never given."""

import json
import subprocess
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from asthma_portal.process.installation import checkout, data_dir
from benchmarks.figures import Figure
from benchmarks.inputs.paper_table import paper_table
from benchmarks.plain_fit import plain_input, plain_model
from cohorts.columns import COLUMNS, Columns
from cohorts.commands import column_options
from cohorts.features import Kind
from cohorts.patient_table import PatientTable
from scoring.risk.split import split_rows
from scoring.settings.analysis import ModelSettings

SEED = 1  # Not analyze's own, so that it does not split the rest by the same draw.
PATIENTS_CHECKED = 120
SWAPS = 8
# Effects, as shares of the patient's largest.
MAIN, LARGE, IDLE = 0.7, 0.5, 0.1
LOWERING = -0.01

Json = dict[str, Any]


def measure(*arguments: str) -> Iterator[Figure]:
    """Only the generated table has targets: another may be too small for any rule."""
    if not arguments:
        return judge(paper_table())
    parser = ArgumentParser(prog="./run benchmark accuracy", description=__doc__)
    parser.add_argument("table", type=Path, help="any table that analyze reads")
    column_options.add_arguments(parser)
    args = parser.parse_args(arguments)
    table = column_options.load_to_learn(
        args.table, column_options.columns_from(args, needed=("outcome",))
    )
    return (replace(each, at_most=None, at_least=None) for each in judge(table.widened()))


def judge(table: PatientTable) -> Iterator[Figure]:
    split = split_rows(table, ModelSettings(seed=SEED))
    print(split.description)
    command = Analyze(table, np.sort(split.training))
    lines = command.worklist(command.frame.iloc[split.test], quietly=False)
    rows = split.test[list(lines)]
    held, outcome = command.frame.iloc[rows], table.outcome[rows]
    risk = np.array([line["risk"] for line in lines.values()])
    flagged = {at: line for at, line in enumerate(lines.values()) if line["flagged"]}

    auc = roc_auc_score(outcome, risk)
    plain = roc_auc_score(outcome, _plain_risk(table, command.given, rows))
    yield Figure(f"AUC, on {len(rows):,} rows with {outcome.sum():,} events", auc)
    yield Figure("AUC of a plain fit", plain)
    yield Figure("The difference", round(auc - plain, 4), at_least=-0.01)
    if not flagged:
        return
    yield Figure("Flagged", 100 * len(flagged) / len(rows), "%")
    yield _percent("Their mean risk", risk[list(flagged)])
    yield _percent("Their observed rate", outcome[list(flagged)])
    base_rate = table.outcome[command.given].mean()
    explained = [is_explained(line, base_rate) for line in flagged.values()]
    name = f"Explained: {sum(explained):,} of {len(flagged):,} flagged"
    yield replace(_percent(name, explained), at_least=98)
    yield from claims(flagged, held, outcome)
    # A score that was made elsewhere cannot be worked out again for swapped values.
    if any(line["rules"] for line in flagged.values()) and not table.layout.columns.risk:
        by_rank = sorted(flagged, key=lambda at: flagged[at]["rank"])
        checked = np.unique(np.linspace(0, len(by_rank) - 1, PATIENTS_CHECKED).astype(int))
        patients = np.array(by_rank)[checked]
        effects = _effects(command, held, patients, list(table.values))
        yield from reasons([flagged[at] for at in patients], effects)


class Analyze:
    """The command, with default settings and only the `given` rows to learn from."""

    def __init__(self, table: PatientTable, given: IntArray) -> None:
        self.given, self.folder = given, data_dir()
        self.frame, self.columns = _flat(table)
        outcome = {self.columns.outcome: table.outcome[given].astype(int)}
        self.frame.iloc[given].assign(**outcome).to_parquet(self.folder / "given", index=False)
        (self.folder / "columns").write_bytes(COLUMNS.to_json(self.columns))

    def worklist(self, rows: pd.DataFrame, *, quietly: bool = True) -> dict[int, Json]:
        """Each row's line, by its position. Each is scored as a patient of its own."""
        rows = rows.drop(columns=self.columns.period or [], errors="ignore")
        rows = rows.assign(**{self.columns.id: np.arange(len(rows))})
        rows.to_parquet(self.folder / "score", index=False)
        options = ["--columns", "columns", "--score", "score", "--accept", "Benchmark"]
        command = [checkout() / "run", "analyze", "given", *options, "--out", "out"]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(done.stderr)
        if not quietly:
            print(*(line for line in done.stdout.splitlines() if "Notice:" in line), sep="\n")
        with (self.folder / "out/worklist.jsonl").open("rb") as file:
            return dict(sorted((int(line["id"]), line) for line in map(json.loads, file)))


def _flat(table: PatientTable) -> tuple[pd.DataFrame, Columns]:
    """The table as it was read, without its outcome, and choices that read it back the same."""
    own, features = table.layout.columns, table.layout.features
    columns = Columns(
        id=own.id or "row number",
        outcome=own.outcome,
        period=own.period,
        risk=own.risk,
        protected=tuple(each.name for each in features if each.protected),
        keep=tuple(name for name in own.keep if name in table.values),
        keep_na=tuple(name for name in own.keep_na if name in table.values),
        number=tuple(each.name for each in features if each.kind is Kind.NUMBER),
        category=tuple(each.name for each in features if each.kind is Kind.CATEGORY),
        wording={each.name: each.wording for each in features},
        directions=own.directions,
    )
    keys = {columns.id: table.keys["id"]}
    if own.period:
        labels = np.array([period.label for period in table.layout.periods])
        keys[own.period] = pd.Series(labels[table.period])
    if own.risk:
        keys[own.risk] = table.keys["given_risk"]
    return pd.concat([table.values, pd.DataFrame(keys)], axis=1).copy(), columns


def _plain_risk(table: PatientTable, given: IntArray, rows: IntArray) -> FloatArray:
    """It has every feature but the protected ones, which the portal leaves out too."""
    names = [each.name for each in table.layout.features if not each.protected]
    features = plain_input(table.values[names])
    model = plain_model().fit(features.iloc[given], table.outcome[given])
    return np.asarray(model.predict_proba(features.iloc[rows])[:, 1])


def is_explained(line: Json, base_rate: float) -> bool:
    """Whether a rule that is shown has a rate halfway or more from the base rate to the risk."""
    return any(rule["expected_rate"] >= (base_rate + line["risk"]) / 2 for rule in line["rules"])


def claims(flagged: dict[int, Json], held: pd.DataFrame, outcome: BoolArray) -> Iterator[Figure]:
    """Pools the rules that are shown: each pair of a rule and a row that fits it counts once."""
    shown = [(at, str(rule["items"]), rule) for at in flagged for rule in flagged[at]["rules"]]
    rules = {key: rule for _, key, rule in shown}
    fits = {key: np.flatnonzero(_fits(rule, held)) for key, rule in rules.items()}
    wrong = sum(at not in fits[key] for at, key, _ in shown)
    yield Figure(f"Of {len(shown):,} reasons, untrue of the patient", wrong, at_most=0)
    for grade in ("strong", "supporting"):
        if keys := [key for key, rule in rules.items() if rule["grade"] == grade]:
            rates = [np.full(len(fits[key]), rules[key]["expected_rate"]) for key in keys]
            claimed = _percent(f"{len(keys):,} {grade} rules: claimed", np.concatenate(rates))
            observed = _percent("Observed", outcome[np.concatenate([fits[key] for key in keys])])
            yield claimed
            yield observed
            yield Figure("The gap", abs(claimed.value - observed.value), "points", at_most=5)


def _fits(rule: Json, rows: pd.DataFrame) -> BoolArray:
    fits = np.ones(len(rows), bool)
    for item in rule["items"]:
        cells = rows[item["feature"]]
        if "values" in item:
            fits &= cells.isin(np.array(item["values"], float if cells.dtype == float else object))
        if item.get("above") is not None:
            fits &= cells > item["above"]
        if item.get("up_to") is not None:
            fits &= cells <= item["up_to"]
    return np.asarray(fits)


def _effects(
    command: Analyze, held: pd.DataFrame, patients: IntArray, names: list[str]
) -> pd.DataFrame:
    """Patients by features: the mean fall in log odds when random rows' values are swapped in.

    An analysis repeats exactly, so the swapped rows are scored by the same model. Blanks are NaN.
    """
    shape = len(patients), len(names), SWAPS
    patient, swapped, _ = np.indices(shape).reshape(3, -1)
    donor = np.random.default_rng(SEED).integers(len(held), size=len(patient))
    copies = {
        name: held[name].array[np.where(swapped == at, donor, patients[patient])]
        for at, name in enumerate(names)
    }
    own = held[names].iloc[patients]
    lines = command.worklist(pd.concat([own, pd.DataFrame(copies)]))
    risk = pd.Series({at: line["risk"] for at, line in lines.items()})
    odds = logit(risk.reindex(range(len(own) + len(patient))).to_numpy())
    falls = odds[: len(own), None] - odds[len(own) :].reshape(shape).mean(axis=2)
    return pd.DataFrame(falls, own.index, names).where(own.notna())


def reasons(lines: list[Json], effects: pd.DataFrame) -> Iterator[Figure]:
    """Sets each patient's reasons beside the effects of their values."""
    first, large, idle, lowering, too_high = [], [], [], [], []
    for line, (_, effect) in zip(lines, effects.iterrows(), strict=True):
        by_rule = [[item["feature"] for item in rule["items"]] for rule in line["rules"]]
        named, most = [name for names in by_rule for name in names], effect.max()
        first.append(bool(by_rule) and effect[by_rule[0]].max() >= MAIN * most)
        large += [name in named for name in effect.index[effect >= LARGE * most]]
        idle += list(effect[named] < IDLE * most)
        lowering += list(effect[named] < LOWERING)
        too_high += [rule["expected_rate"] > 2 * line["risk"] for rule in line["rules"]]
    yield _percent(f"Of {len(lines)} flagged, a main driver in the first reason", first)
    yield _percent("Large drivers named", large)
    yield _percent("Conditions that add nothing", idle)
    yield _percent("Conditions that lower the risk", lowering)
    yield _percent("Rates over twice the patient's risk", too_high)
    yield Figure("Conditions a patient", len(idle) / len(lines))


def _percent(name: str, shares: Sequence[bool] | np.ndarray) -> Figure:
    return Figure(name, 100 * float(np.mean(shares)), "%")
