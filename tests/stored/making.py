"""`python -m tests.stored.making VERSION.zip` backs up a small installation that holds everything.

Run it for a release that changes a format or a table. Never replace a released version's backup.
Beside the backup's own members, the zip has the answers that it gave when it was made.
"""

import json
import sys
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from asthma_portal.process import installation

MAY_BE_EMPTY = (
    *("account.", "mfa.", "socialaccount.", "programs.user_"),  # Those of libraries.
    *("cohorts.batch", "scoring.shard"),  # Only while a job runs.
)


def fill(scratch):
    from asthma_portal.errors import InputError
    from asthma_portal.jobs.running import run_waiting_jobs
    from asthma_portal.programs.models import Program, Role, User
    from benchmarks.inputs.known_causes import COLUMNS, SUBGROUP, site_frame
    from care.actions.enrollments import decide
    from care.models import Worklist
    from care.workflow import MOVES
    from cohorts.actions import store_cohort
    from cohorts.from_records.actions import import_extract
    from cohorts.mapping.actions import program_mapping
    from cohorts.records.codes.mapping import RefusedWithUnknownVisits
    from cohorts.records.options import BuildOptions
    from cohorts.source_kinds import OMOP
    from cohorts.synthetic import write_extract
    from cohorts.tables import from_frame
    from cohorts.uploads.actions import start_build, upload_table
    from curation.actions import edit_draft, give_feedback, publish
    from rules.knowledge import with_suggestions
    from scoring.actions.analyses import start_analysis
    from scoring.actions.bundles import add_source, order_bundle
    from scoring.settings.analysis import Method, ModelSettings, Settings, Targeting
    from scoring.settings.subgroup import Subgroup
    from scoring.sharing.export import BundleOrder

    program = Program.objects.create(name="Stored", slug="stored")
    by = User.objects.create_user("everyone")
    for role in Role:
        program.memberships.create(user=by, role=role)
    who = {"program": program, "by": by}

    def stored(rows, columns=COLUMNS, seed=0, **drift):
        frame = site_frame(rows, seed=seed, **drift).round()
        frame = frame.drop(columns=[f"measure_{n}" for n in (3, 4, 5, *range(9, 20))])
        frame["outcome"] = frame["outcome"].mask(frame.index < 50)
        return store_cohort(table=from_frame(frame, columns), name="Synthetic", **who)

    def analyzed(cohort, **model):
        settings = Settings(model=ModelSettings(top_features=4, **model))
        analysis = start_analysis(cohort=cohort, by=by, settings=settings)
        assert all(job.is_finished for job in run_waiting_jobs())
        return analysis

    plain = analyzed(stored(900))
    binning = plain.rule_set().binning
    edit_draft(change=lambda draft: with_suggestions(draft, binning), summary="Accepted", **who)
    release = publish(note="Synthetic.", **who)
    own = order_bundle(cohort=plain.cohort, order=BundleOrder(site="Synthetic site"), by=by)
    run_waiting_jobs()
    first = Worklist.objects.live(program).entries.in_full().get(rank=1)
    decide(entry=first, move=MOVES["claim"], by=by, interventions=["A call"], note="A note.")
    give_feedback(release=release, items=plain.rule_set()[0].items, verdict="wrong", by=by)

    own.refresh_from_db()
    source = add_source(bundle=own.bundle(), **who).source
    analyzed(stored(400, seed=1), sources=(source,), transfer=Method.BOOSTING)
    analyzed(stored(400, replace(COLUMNS, risk="measure_0")))
    analyzed(
        stored(5_000, subgroup_drift=1), targeting=Targeting(subgroups=(Subgroup.parse(SUBGROUP),))
    )

    write_extract(scratch / "extract", 30)
    built = import_extract(
        source=scratch / "extract", options=BuildOptions(), name="Extract", **who
    )
    upload_table(data=site_frame(30, 0).to_csv(index=False).encode(), name="Waiting", **who)
    refused = upload_table(data=b"No extract", name="Refused", kind=OMOP, **who)
    start_build(upload=refused, options=BuildOptions(), by=by)
    run_waiting_jobs()
    with suppress(InputError), program_mapping(program, BuildOptions()):
        tallies = built.report.recognition
        raise RefusedWithUnknownVisits(InputError("No outcome."), tallies[0], tallies)
    return by


def empty_tables(backup):
    tables = [each for each in backup.infolist() if each.filename.startswith("tables/")]
    labels = [Path(each.filename).stem for each in tables if not each.file_size]
    return [label for label in labels if not label.startswith(MAY_BE_EMPTY)]


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        installation.isolate(Path(folder))
        installation.prepare()
        from asthma_portal.backup import back_up
        from tests.stored.caseload import answers, fill_caseload

        fill_caseload(user := fill(Path(folder)))
        back_up(backup := BytesIO())
        given = answers(user)
    with ZipFile(backup) as loose:
        assert not empty_tables(loose), f"Give these a row: {empty_tables(loose)}"
        with ZipFile(sys.argv[1], "x", ZIP_DEFLATED) as tight:
            for name in loose.namelist():
                tight.writestr(name, loose.read(name))
            tight.writestr("answers.json", json.dumps(given))
