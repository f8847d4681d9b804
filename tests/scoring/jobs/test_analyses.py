import os
import subprocess
import sys

import pytest
from django.core.exceptions import PermissionDenied

from asthma_portal.errors import InputError
from asthma_portal.files.models import StoredFile
from asthma_portal.jobs.actions import cancel, retry
from asthma_portal.jobs.running import run_job
from rules.thresholds import Overrides
from scoring.actions.analyses import delete_analysis, start_analysis
from scoring.code_version import checksum_of
from scoring.evaluation import evaluate
from scoring.jobs import analyses
from scoring.models import Analysis, Part, Shard
from scoring.settings.analysis import ModelSettings, Settings
from tests.examples import example_findings, example_table

MODEL_PARTS = {Part.MODEL, Part.FIT, Part.RANKING}
SHORTER = Settings(thresholds=Overrides(max_items=3))


@pytest.fixture
def start(cohort, admin):
    return lambda settings=None, workers=1: start_analysis(
        cohort=cohort, by=admin, settings=settings, workers=workers
    )


def shared(first, second):
    return {part for part, file in first.files().items() if second.files().get(part) == file}


def checksums(analysis):
    return {part: file.sha256 for part, file in analysis.files().items()}


def test_the_job_stores_what_the_command_finds(analysis):
    assert set(analysis.files()) == set(Part)
    assert analysis.evaluation() == evaluate(example_table(), example_findings())
    assert analysis.ranking().table.ids == example_findings().ranking.table.ids
    assert analysis.rule_set() is Analysis.objects.get().rule_set()


def test_only_an_admin_starts_or_deletes(analysis, clinician):
    with pytest.raises(PermissionDenied):
        start_analysis(cohort=analysis.cohort, by=clinician)
    with pytest.raises(PermissionDenied):
        delete_analysis(analysis=analysis, by=clinician)


def test_another_tau_neither_trains_nor_mines(analysis, start, run_jobs):
    again = start(Settings(thresholds=Overrides(tau=0.3)))
    [job] = run_jobs()

    assert shared(analysis, again) == MODEL_PARTS | {Part.PLAN, Part.MINED}
    assert not [stage for stage in job.stages if "Mining" in stage or "Training" in stage]
    before, after = (each.evaluation().rules.grades["strong"].phases for each in (analysis, again))
    assert after.pruned == dict(before.tau_curve)[0.3] < before.pruned


def test_other_thresholds_keep_the_model_and_another_seed_keeps_nothing(analysis, start):
    assert shared(analysis, start(SHORTER)) == MODEL_PARTS
    assert shared(analysis, start(Settings(model=ModelSettings(seed=1)))) == set()


def test_after_an_upgrade_only_a_remine_keeps_the_old_model(analysis, start, admin, run_jobs):
    analysis.outputs.update(made_by="an older version")

    remined = start_analysis(cohort=analysis.cohort, by=admin, earlier=analysis)
    run_jobs()
    again = start_analysis(cohort=analysis.cohort, by=admin, earlier=analysis)

    assert shared(analysis, remined) == MODEL_PARTS
    assert shared(remined, again) == MODEL_PARTS | {Part.PLAN, Part.MINED}
    assert start().files() == {}


def test_a_remine_takes_no_rules_mined_for_another_model(analysis, start, admin, run_jobs):
    analysis.outputs.update(made_by="an older version")
    start()
    run_jobs()
    remined = start_analysis(cohort=analysis.cohort, by=admin, earlier=analysis)
    assert set(remined.files()) == shared(analysis, remined) == MODEL_PARTS


def test_any_change_to_the_source_is_another_code_version(tmp_path):
    file = tmp_path / "rules" / "mining" / "search.py"
    file.parent.mkdir(parents=True)
    file.write_text("LIMIT = 1")
    before = checksum_of(tmp_path)
    file.write_text("LIMIT = 2")
    assert checksum_of(tmp_path) != before


def test_shards_in_any_order_give_the_same_files_as_one_worker(analysis, start, run_jobs):
    whole, sharded = start(SHORTER), start(SHORTER, workers=3)
    run_job(sharded.job_id)
    waiting = [shard.job_id for shard in sharded.shards.all()]
    for job_id in [*reversed(waiting), *waiting]:
        run_job(job_id)
    run_jobs()

    assert len(waiting) == 3
    assert shared(whole, sharded) == MODEL_PARTS
    assert checksums(sharded) == checksums(whole)
    assert not Shard.objects.exists()
    assert not StoredFile.objects.filter(name="shard").exists()


def test_canceling_one_share_stops_them_all_until_one_is_retried(analysis, start, admin, run_jobs):
    sharded = start(SHORTER, workers=3)
    run_job(sharded.job_id)
    stopped = sharded.shards.first().job
    cancel(job=stopped, by=admin)
    assert run_jobs() == []
    sharded.refresh_from_db()
    assert [job.status for job in sharded.unfinished_jobs] == ["canceled"] * 3

    retry(job=stopped, by=admin)
    run_jobs()

    assert sharded in Analysis.objects.finished()


def test_a_failure_stores_nothing_and_can_be_retried(analysis, start, admin, run_jobs, monkeypatch):
    def refuse(*args, **kwargs):
        raise InputError("Too many rules.")

    again, files = start(SHORTER), StoredFile.objects.count()
    with monkeypatch.context() as patch:
        patch.setattr(analyses, "conclude", refuse)
        [job] = run_jobs()
    assert (job.reason, StoredFile.objects.count()) == ("Too many rules.", files)

    retry(job=job, by=admin)
    run_jobs()

    assert again in Analysis.objects.finished()


def test_deleting_an_analysis_keeps_the_files_that_another_shares(analysis, start, admin, run_jobs):
    again = start(SHORTER)
    delete_analysis(analysis=analysis, by=admin)
    run_jobs()
    assert all(file.read() for file in again.files().values())
    assert set(again.files()) == set(Part)

    delete_analysis(analysis=again, by=admin)

    assert list(StoredFile.objects.all()) == [again.cohort.file]


def test_a_running_analysis_must_be_canceled_before_it_is_deleted(start, admin, run_jobs):
    running = start()
    with pytest.raises(InputError, match="Cancel it first"):
        delete_analysis(analysis=running, by=admin)

    cancel(job=running.job, by=admin)
    delete_analysis(analysis=running, by=admin)
    retry(job=running.job, by=admin)

    assert [job.reason for job in run_jobs()] == [analyses.DELETED]


def test_pages_load_neither_xgboost_nor_numba(tmp_path):
    code = (
        "import sys; from asthma_portal.process.installation import set_up; set_up();"
        "import scoring.urls;"
        "print([name for name in ('xgboost', 'numba', 'scipy.stats') if name in sys.modules])"
    )
    environment = os.environ | {"DATA_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).strip() == b"[]"
