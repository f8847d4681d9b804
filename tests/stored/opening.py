"""Run inside a restored installation: opens all that it holds, and prints the kinds found."""

import json
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.apps import apps
from django.test import Client

from asthma_portal.files.models import StoredFile
from asthma_portal.formats import PARQUET_KEY, Format
from asthma_portal.jobs.running import run_waiting_jobs
from asthma_portal.programs.models import User
from care.models import Activity
from cohorts.models import Cohort
from rules.thresholds import Overrides
from scoring.actions.analyses import start_analysis
from scoring.models import Analysis


def open_everything():
    user = User.objects.get()
    analyses = list(Analysis.objects.all())
    for analysis in analyses:
        scores_and_remines(analysis, user)
    pages_open(user, analyses)
    formats = every_format()
    found = {reads_whole(envelope, formats) for envelope in envelopes()}
    models = {type(analysis.risk_model()).__name__ for analysis in analyses}
    print(json.dumps({"not found": sorted(formats.keys() - found), "models": sorted(models)}))


def every_format():
    root, formats = Path(__file__).parents[2], {}
    for package in ("asthma_portal", "cohorts", "rules", "scoring", "curation", "care", "exchange"):
        for file in (root / package).rglob("*.py"):
            if "= Format(" in file.read_text():
                module = import_module(".".join(file.relative_to(root).with_suffix("").parts))
                formats |= {f.name: f for f in vars(module).values() if type(f) is Format}
    return formats


def scores_and_remines(analysis, user):
    ranking = analysis.ranking()
    assert analysis.risk_model().risk(ranking.table) == pytest.approx(ranking.risk, abs=1e-6)
    settings = replace(analysis.settings, thresholds=Overrides(tau=0.2))
    again = start_analysis(cohort=analysis.cohort, by=user, settings=settings, earlier=analysis)
    assert [job.is_finished for job in run_waiting_jobs()] == [True]
    assert again.files()["model.json"] == analysis.files()["model.json"]


def pages_open(user, analyses):
    client = Client(SERVER_NAME="localhost")
    client.force_login(user)
    decision = Activity.objects.get(kind=Activity.Kind.DECISION)
    patient = f"/stored/worklist/{decision.enrollment.patient.key}/"
    pages = [each.get_absolute_url() for each in (*analyses, *Cohort.objects.all())]
    pages += ["/stored/workbench/releases/1/", f"{patient}decisions/{decision.pk}/", patient]
    pages += [f"/stored/results/{tab}" for tab in ("", "monitoring/", "effect/", "card/")]
    responses = {page: client.get(page) for page in pages}
    assert [page for page in pages if responses[page].status_code != 200] == []
    assert "A note." in responses[patient].text


def envelopes():
    """Each value with a format, from stored files and from the cells of every table."""
    values = [file.read() for file in StoredFile.objects.all()]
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


def holds(now, then):
    """A later release may add fields, but must keep all that was there."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then
