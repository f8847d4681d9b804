"""Run inside a restored installation: opens all that it holds, and prints the kinds found."""

import json
from dataclasses import replace
from functools import partial
from zipfile import ZipFile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.apps import apps
from django.test import Client

from asthma_portal.files.models import StoredFile
from asthma_portal.formats import PARQUET_KEY
from asthma_portal.jobs.running import run_waiting_jobs
from asthma_portal.programs.models import User
from care.models import Activity, Enrollment
from cohorts.models import Cohort
from cohorts.records.packets import unpacked
from rules.thresholds import Overrides
from scoring.actions.analyses import start_analysis
from scoring.models import Analysis
from tests.clock import on
from tests.stored import caseload
from tests.stored.shaping import every_format

RESULTS = [f"results/{tab}" for tab in ("", "monitoring/", "effect/", "card/")]


def open_everything(backup):
    user = User.objects.get(username="everyone")
    with ZipFile(backup) as archive:
        if "answers.json" in archive.namelist():  # The first release stored no caseload.
            caseload_is_the_same(user, json.loads(archive.read("answers.json")))
    analyses = list(Analysis.objects.filter(program__slug="stored"))
    for analysis in analyses:
        scores_and_remines(analysis, user)
    pages_open(user, analyses)
    records_open(Cohort.objects.get(name="Extract"))
    formats = every_format()
    found = {reads_whole(envelope, formats) for envelope in envelopes()}
    models = {type(analysis.risk_model()).__name__ for analysis in analyses}
    print(json.dumps({"not found": sorted(formats.keys() - found), "models": sorted(models)}))


def caseload_is_the_same(user, then):
    now = caseload.answers(user)
    assert [name for name in then if not holds(now[name], then[name], within=1e-5)] == []
    enrolled = Enrollment.objects.get(status="enrolled").patient
    pages = ["worklist/", f"worklist/{enrolled.key}/", "audit/", *RESULTS]
    with on(caseload.LAST_DAY):
        opened(user, [f"/caseload/{page}" for page in pages])


def scores_and_remines(analysis, user):
    ranking = analysis.ranking()
    assert analysis.risk_model().risk(ranking.table) == pytest.approx(ranking.risk, abs=1e-6)
    settings = replace(analysis.settings, thresholds=Overrides(tau=0.2))
    again = start_analysis(cohort=analysis.cohort, by=user, settings=settings, earlier=analysis)
    assert [job.is_finished for job in run_waiting_jobs()] == [True]
    assert again.files()["model.json"] == analysis.files()["model.json"]


def records_open(cohort):
    table = cohort.table()
    period = table.layout.periods[table.period[0]].label
    assert len(cohort.record_file().of(table.ids[0], period))


def pages_open(user, analyses):
    decision = Activity.objects.get(kind=Activity.Kind.DECISION, enrollment__program__slug="stored")
    patient = f"/stored/worklist/{decision.enrollment.patient.key}/"
    pages = [each.get_absolute_url() for each in (*analyses, *Cohort.objects.all())]
    pages += ["/stored/workbench/releases/1/", f"{patient}decisions/{decision.pk}/", patient]
    pages += [f"/stored/{page}" for page in RESULTS]
    assert "A note." in opened(user, pages)[patient].text


def opened(user, pages):
    client = Client(SERVER_NAME="localhost")
    client.force_login(user)
    responses = {page: client.get(page) for page in pages}
    assert [page for page in pages if responses[page].status_code != 200] == []
    return responses


def envelopes():
    """Each value with a format, from stored files and from the cells of every table."""
    values = [file.read() for file in StoredFile.objects.all()]
    values += [
        part for each in values if each.startswith(b"PK") for part in unpacked(each).values()
    ]
    for model in apps.get_models():
        values += [cell for row in model._base_manager.values_list() for cell in row]
    for value in values:
        data = value.encode() if isinstance(value, str) else value
        if isinstance(data, bytes) and data.startswith(b"PAR1"):
            data = pq.read_metadata(pa.BufferReader(data)).metadata[PARQUET_KEY]
        if isinstance(data, bytes) and data.startswith(b'{"format"'):
            yield data


def reads_whole(envelope, formats):
    stored = json.loads(envelope)
    own = formats[stored["format"]]
    content = own.from_json(envelope)
    if stored["version"] == own.version:
        assert holds(json.loads(own.to_json(content)), stored), own.name
    return own.name


def holds(now, then, within=0):
    """A later release may add fields, but must keep all that was there.

    What is worked out anew may differ `within` a margin from one machine to the next.
    """
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value, within) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(partial(holds, within=within), now, then))
    return now == (pytest.approx(then, abs=within) if isinstance(then, float) else then)
