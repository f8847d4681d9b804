"""The analyze command from start to exit, beside a plain XGBoost fit, at several sizes."""

import multiprocessing
import subprocess
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from asthma_portal.process.installation import checkout, data_dir
from benchmarks.figures import Cost, Figure, cost_of, seconds
from benchmarks.inputs.paper_table import COLUMNS, ROWS, paper_frame
from benchmarks.plain_fit import plain_input, plain_model

OPTIONS = ["--id", COLUMNS.id, "--outcome", COLUMNS.outcome, "--period", "year", "--age", "age"]
SIZES = {"small": ROWS // 100, "tenth": ROWS // 10, "paper": ROWS}
SIZES |= {"fivefold": 5 * ROWS, "tenfold": 10 * ROWS}


def measure() -> Iterator[Figure]:
    # Tables are made and the plain fit is run elsewhere, as a child's peak memory starts at ours.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as elsewhere:
        tables = dict(zip(SIZES, elsewhere.map(_write_table, SIZES.values()), strict=True))
        plain = elsewhere.submit(_plain_fit).result()
    _analyze(tables["tenth"])  # The kernels may not be compiled yet.
    taken, memory = {}, {}
    for size, rows in SIZES.items():
        taken[size], _, memory[size] = _analyze(tables[size])
        yield Figure(f"{rows:,} rows", taken[size], "s")
    yield Figure("A plain fit, on all the rows (analyze's trees see a sample)", plain, "s")
    yield Figure("The paper's size, in plain fits", taken["paper"] / plain, "fits", at_most=3)
    yield Figure("Its peak memory", memory["paper"], "GB", at_most=3)
    yield Figure("Five times the paper's rows: peak memory", memory["fivefold"], "GB", at_most=2.5)
    for name, figures in {"time": taken, "memory": memory}.items():
        growth = figures["tenfold"] / figures["paper"]
        yield Figure(f"Ten times the paper's rows, in {name}", growth, "times", at_most=12)

    for name, arguments in {"--help": ["--help"], "A mistake": ["analyze", "t.csv"]}.items():
        command = partial(subprocess.run, [checkout() / "run", *arguments], capture_output=True)
        yield Figure(name, seconds(command, repeat=3), "s", at_most=0.5)


def _write_table(rows: int) -> Path:
    path = data_dir() / f"{rows}.csv"
    pyarrow.csv.write_csv(pa.Table.from_pandas(paper_frame(rows)), path)
    return path


def _plain_fit() -> float:
    """Seconds, on a table that is already in memory."""
    frame = paper_frame().dropna(subset=COLUMNS.outcome).drop(columns=[COLUMNS.id, "year"])
    outcome = frame.pop(COLUMNS.outcome).astype(int)
    return seconds(partial(plain_model().fit, plain_input(frame), outcome))


def _analyze(table: Path) -> Cost:
    return cost_of(checkout() / "run", "analyze", table, *OPTIONS, "--out", data_dir() / "out")
