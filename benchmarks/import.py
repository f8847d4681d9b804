"""Importing a table of the paper's size, and building large cohorts from OMOP, FHIR and claims."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from asthma_portal.process import installation
from benchmarks.figures import Cost, Figure, cost_of, seconds
from benchmarks.inputs.paper_table import COLUMNS, paper_frame
from cohorts.tables import load_table

PERSONS = 200_000
GENERATE = (
    "import sys, pathlib; from cohorts.synthetic import write_extract; "
    "print(write_extract(pathlib.Path(sys.argv[1]), int(sys.argv[2]), csv=True))"
)
PATIENTS = 100_000
WRITE = (
    "import sys, pathlib; from cohorts.synthetic import drawing, {kind}; "
    "{kind}.write_{kind}(pathlib.Path(sys.argv[1]), drawing.draw_records(int(sys.argv[2])))"
)
COPY = """
import sys, pathlib, time, duckdb
duckdb.execute("SET enable_progress_bar = false")
start = time.perf_counter()
for path in pathlib.Path(sys.argv[1]).iterdir():
    if path.suffix in (".csv", ".ndjson"):
        read = duckdb.read_csv if path.suffix == ".csv" else duckdb.read_json
        read(str(path)).write_parquet(sys.argv[2])
print(time.perf_counter() - start)
"""


def measure() -> Iterator[Figure]:
    with TemporaryDirectory() as folder:
        # A child's peak memory starts from its parent's, so the parent stays small until later.
        yield from _extracts(Path(folder))
        yield from _source(Path(folder), "omop")
        yield from _source(Path(folder), "fhir")
        yield from _source(Path(folder), "claims")
        yield from _table(Path(folder))


def _extracts(folder: Path) -> Iterator[Figure]:
    fewer, quick, _, _ = _built(folder / "small", PERSONS // 4)
    records, taken, busy, peak = _built(folder / "large", PERSONS)
    yield Figure(f"Records of {PERSONS:,} persons, as CSV", records / 1e6, "million", at_least=10)
    yield Figure("omop_cohort", taken, "s", at_most=60)
    yield Figure("omop_cohort, processor time on all cores", busy, "s")
    yield Figure("omop_cohort, peak memory", peak, "GB", at_most=4)
    growth = (taken / records) / (quick / fewer)
    yield Figure("Time per record, over that with a quarter of them", growth, "x", at_most=1.3)


def _built(extract: Path, persons: int) -> tuple[int, float, float, float]:
    """A new extract's records, and its cohort's seconds, processor seconds and gigabytes."""
    records = int(subprocess.check_output([sys.executable, "-c", GENERATE, extract, str(persons)]))
    return records, *_cohort("omop_cohort", extract)


def _source(folder: Path, kind: str, patients: int = PATIENTS) -> Iterator[Figure]:
    """The whole command is timed, and of the copy only the copying."""
    source, command = folder / kind, f"{kind}_cohort"
    write = GENERATE if kind == "omop" else WRITE.format(kind=kind)
    subprocess.check_output([sys.executable, "-c", write, str(source), str(patients)])
    size = sum(each.stat().st_size for each in source.iterdir())
    copy = [sys.executable, "-c", COPY, str(source), str(folder / "copy.parquet")]
    plain = float(subprocess.check_output(copy))
    taken, busy, peak = _cohort(command, source)
    shutil.rmtree(source)
    yield Figure(f"Files of {patients:,} patients for {command}", size / 1e9, "GB")
    yield Figure(f"DuckDB's copy of the files for {command} to Parquet", plain, "s")
    yield Figure(command, taken, "s")
    yield Figure(f"{command}, processor time on all cores", busy, "s")
    yield Figure(f"{command}, over DuckDB's copy", taken / plain, "x", at_most=6)
    yield Figure(f"{command}, peak memory", peak, "GB", at_most=3)


def _cohort(command: str, source: Path) -> Cost:
    return cost_of(sys.executable, "-m", "asthma_portal", command, source, "--out", f"{source}.csv")


def _table(folder: Path) -> Iterator[Figure]:
    installation.prepare()

    from asthma_portal.jobs.running import run_waiting_jobs
    from asthma_portal.programs.models import Membership, Program, Role, User
    from cohorts.uploads.actions import start_import, upload_table

    program, admin = Program.objects.create(slug="asthma"), User.objects.create_user("admin")
    Membership.objects.create(program=program, user=admin, role=Role.ADMIN)
    path = folder / "paper.csv"
    pyarrow.csv.write_csv(pa.Table.from_pandas(paper_frame()), path)

    def job() -> float:
        [done] = run_waiting_jobs()
        if not (done.is_finished and done.seconds):
            raise RuntimeError(done.reason)
        return done.seconds

    def previewed_and_imported() -> tuple[float, float]:
        upload = upload_table(data=path.read_bytes(), name="Paper", program=program, by=admin)
        previewed = job()
        start_import(upload=upload, columns=COLUMNS, by=admin)
        return previewed, job()

    plain = seconds(lambda: pq.write_table(pyarrow.csv.read_csv(path), folder / "plain"), 3)
    previewed, imported = map(min, zip(*(previewed_and_imported() for _ in range(3)), strict=True))
    yield Figure("pyarrow: read_csv and a Parquet write", plain, "s")
    yield Figure("The import job, over pyarrow", imported / plain, "x", at_most=3)
    yield Figure("The preview job, over pyarrow", previewed / plain, "x")
    yield Figure("load_table", seconds(lambda: load_table(path, COLUMNS), 3), "s")
