import csv
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection

from asthma_portal.audit.models import AuditEvent, Listing
from asthma_portal.errors import InputError
from asthma_portal.jobs.models import Job
from cohorts.actions import delete_cohort
from curation.models import Edit, Release
from rules.knowledge import read_knowledge
from scoring.actions.analyses import delete_analysis
from tests.curation.desk import ROOT

BUILDS = Job.objects.filter(kind="care.build_worklist")


def disallow_smoking(desk):
    desk.do("smoker", f"disallow:{desk.last_item('smoker')}")


def at_once(*sends):
    """Each on a thread and a database connection of its own."""
    together = Barrier(len(sends))

    def send(each):
        together.wait()
        try:
            return each()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(sends)) as pool:
        return list(pool.map(send, sends))


def test_signing_needs_a_note_and_queues_the_worklist(desk, reviewed, program, clinician):
    assert "required" in desk.send("publish/", note=" ")
    assert "Release 1 is published" in desk.send("publish/", note="The first review.")
    release = Release.objects.published(program)
    assert (release.note, release.by) == ("The first review.", clinician)
    assert [job.subject_id for job in BUILDS.all()] == [release.pk]
    assert "Nothing to publish" in desk.read("publish/")


def test_later_edits_leave_a_release_as_it_was_signed(desk, release):
    signed = release.knowledge
    disallow_smoking(desk)
    exported = desk.client.get(f"{ROOT}releases/1/export/").content
    assert read_knowledge(exported).entries == signed.entries != desk.bench.knowledge.entries


def test_the_differences_name_the_marks_and_the_patients(desk, release):
    disallow_smoking(desk)
    assert "After Smoker: yes Mark Allowed Disallowed Patients" in desk.read("publish/")
    bench, before = desk.bench, release.explainer()
    matches = bench.flagged.matches
    changed = [
        patient
        for row, patient in enumerate(bench.flagged.ids)
        if [before.reason(rule, matches, row) for rule in before.pick_rules(matches, row)]
        != [
            bench.explainer.reason(n, matches, row)
            for n in bench.explainer.pick_rules(matches, row)
        ]
    ]
    shown = desk.read("publish/patients/")
    assert shown.startswith(f"{len(changed)} of the {len(matches)} patients")
    assert f"{changed[0]} Rank" in shown
    assert "Loses: Offer help to stop smoking" in shown
    seen = AuditEvent.objects.get(event="curation.compared")
    assert Listing.objects.filter(event_id=seen.pk).count() == shown.count(" Rank ")


def test_nobody_signs_a_draft_that_changed_while_they_read(desk, other_desk, reviewed):
    sign = desk.open("publish/")
    disallow_smoking(other_desk)
    shown = sign(note="Looks right.")
    assert "The draft changed while you were reading" in shown
    assert "Looks right." in shown
    assert not Release.objects.exists()


def test_restoring_publishes_a_copy_and_keeps_the_draft(desk, release, program):
    disallow_smoking(desk)
    desk.send("publish/", note="No smoking.")
    assert "Release 3 is published" in desk.send("releases/1/", note="That was a mistake.")
    live = Release.objects.published(program)
    assert (live.restored_from, live.knowledge, BUILDS.count()) == (release, release.knowledge, 3)
    assert not desk.bench.is_published
    assert "is already published" in desk.send("releases/1/", note="Again.")
    desk.send("releases/1/", to="releases/1/reset/")
    assert desk.bench.is_published


def test_a_restore_does_not_bury_a_release_that_it_has_not_seen(desk, other_desk, release):
    disallow_smoking(desk)
    desk.send("publish/", note="No smoking.")
    restore = desk.open("releases/1/")
    other_desk.do("bmi", "attach", name="Dietitian")
    other_desk.send("publish/", note="Weight.")
    assert "colleague has just published release 3" in restore(note="Back.")
    assert Release.objects.count() == 3


def test_what_a_release_rests_on_cannot_be_deleted(release, admin):
    with pytest.raises(InputError, match="release"):
        delete_analysis(analysis=release.analysis, by=admin)
    with pytest.raises(InputError, match="analys"):
        delete_cohort(cohort=release.analysis.cohort, by=admin)
    assert Release.objects.get().explainer().actionable


@pytest.mark.django_db(transaction=True)
def test_two_clinicians_who_publish_at_once_make_one_release(desk, other_desk, reviewed):
    for number, verb in enumerate(("disallow", "allow", "disallow"), start=1):
        desk.do("smoker", f"{verb}:{desk.last_item('smoker')}")
        first, second = desk.open("publish/"), other_desk.open("publish/")
        pages = at_once(lambda s=first: s(note="Mine."), lambda s=second: s(note="Ours."))
        assert sorted(f"has just published release {number}" in page for page in pages) == [0, 1]
        assert Release.objects.count() == BUILDS.count() == number


@pytest.mark.django_db(transaction=True)
def test_of_two_marks_at_once_one_is_refused_and_none_is_lost(desk, other_desk):
    number, url = desk.last_item("smoker"), desk.feature("smoker").url
    first, second = desk.open(url), other_desk.open(url)
    pages = at_once(lambda: first(do=f"allow:{number}"), lambda: second(do=f"disallow:{number}"))
    refused = ["changed this while you had it open" in page for page in pages]
    assert sorted(refused) == [False, True]
    assert (desk.bench.marks[number].allowed, Edit.objects.count()) == (refused[1], 1)

    first, second = desk.open(desk.feature("bmi").url), other_desk.open(desk.feature("age").url)
    at_once(lambda: first(do="accept"), lambda: second(do="accept"))
    assert desk.bench.reviewed == 2


def test_a_releases_rules_are_those_that_were_signed(desk, reviewed, program, clinician):
    blocked = desk.bench.explainer.allowed.min()
    desk.send(f"rules/{blocked}/", reason="Not plausible.")
    desk.do("smoker", f"disallow:{desk.last_item('smoker')}")
    desk.send(f"{desk.feature('ed_visits').url}wording/", phrasing="{value} trips")
    desk.do("ed_visits", "attach", name="Ring them")
    desk.send("publish/", note="Signed.")
    signed = desk.bench.explainer
    desk.send(f"{desk.feature('ed_visits').url}wording/", phrasing="{value} later words")

    text = desk.client.get("/asthma/workbench/releases/1/rules.csv").content.decode("utf-8-sig")
    rules = [row["rule"] for row in csv.DictReader(text.splitlines())]
    assert rules == [signed.sentence(rule) for rule in signed.allowed]
    assert signed.sentence(blocked) not in rules
    assert ["trips" in text, "Ring them" in text, "later words" in text] == [True, True, False]
    line = AuditEvent.objects.get(event="curation.downloaded")
    assert (line.by, line.subject) == (clinician, "release 1")


def test_the_audit_log_gives_a_release_its_number(desk, release, program):
    Release.objects.update(number=41)
    desk.do("smoker", f"disallow:{desk.last_item('smoker')}")
    desk.send("publish/", note="Again.")
    assert AuditEvent.objects.filter(event="curation.published").first().subject == "release 42"


def test_a_blank_note_does_not_pass_for_reading_a_change(desk, other_desk, reviewed):
    sign = desk.open("publish/")
    other_desk.do("smoker", f"disallow:{desk.last_item('smoker')}")
    sign(note=" ")
    assert "The draft changed while you were reading" in desk.again(note="Signed.")
