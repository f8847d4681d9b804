import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.storage import default_storage

from asthma_portal import caching
from asthma_portal.audit.models import AuditEvent
from curation.actions import edit_draft, move_draft
from curation.advice import advise
from curation.models import Draft, Edit
from rules.items import Item
from rules.knowledge import Knowledge, Mark
from rules.knowledge.starter import starters
from scoring.actions.analyses import start_analysis
from scoring.models import Part
from tests.curation.desk import ROOT, Desk


def decisions(desk, feature):
    return [mark.allowed for mark in desk.feature(feature).marks]


def test_without_an_analysis_the_page_says_what_comes_first(program, clinician, client_for):
    assert "An admin runs the first analysis" in Desk(client_for(clinician), program).read()


def test_looking_records_nothing(desk):
    for feature in desk.bench.to_review:
        assert "Accept and go on" in desk.read(feature.url)
    assert not Draft.objects.exists()
    assert desk.bench.tally.rules == 0


def test_features_come_in_the_order_of_the_patients_who_depend_on_them(desk, race_let_in):
    counts = [feature.dependents for feature in desk.bench.to_review]
    assert counts == sorted(counts, reverse=True)
    assert desk.feature("ed_visits").dependents > desk.feature("bmi").dependents
    assert desk.feature("race").dependents == 0


def test_a_page_shows_each_ranges_counts_beside_the_base_rate(desk):
    binning, shown = desk.bench.binning, desk.read(desk.feature("ed_visits").url)
    for counts in (binning.base, *(binning.counts[n] for n in binning.items_of["ed_visits"])):
        assert f"{counts.rate:.1%} {counts.with_outcome:,} of {counts.matched:,}" in shown


def test_a_mark_is_recounted_at_once_and_audited(desk, reviewed, clinician):
    before, number = desk.bench.tally, desk.last_item("smoker")
    lost = len(desk.bench.explainer.allowed & desk.bench.rule_set.with_item[number])
    shown = desk.do("smoker", f"disallow:{number}")
    assert f"Rules allowed {before.rules - lost:,} of {len(desk.bench.rule_set):,} -{lost}" in shown
    line = AuditEvent.objects.filter(event="curation.edited").latest("pk")
    assert (line.by, line.details["what"]) == (clinician, "Disallowed “Smoker: yes”")


def test_accepting_goes_on_and_the_review_resumes_there(desk, clinician, colleague):
    first, second, third = desk.bench.to_review[:3]
    assert f"{third.label} {third.dependents} flagged" in desk.do(second.name, "accept")
    assert desk.bench.resume_at(clinician).name == third.name
    assert desk.bench.resume_at(colleague).name == first.name


def test_a_protected_feature_stays_out_until_it_is_allowed(desk, race_let_in):
    for feature in desk.bench.to_review:
        desk.do(feature.name, "accept")
    with_race = desk.bench.rule_set.with_feature["race"]
    assert with_race
    assert not desk.bench.explainer.allowed & with_race
    for number in desk.bench.binning.items_of["race"]:
        desk.do("race", f"allow:{number}")
    assert desk.bench.explainer.allowed & with_race
    assert "may name protected features: Race." in desk.read("publish/")


def test_undo_takes_back_ones_own_edits_in_turn(desk, other_desk):
    desk.do("smoker", f"disallow:{desk.last_item('smoker')}")
    desk.do("smoker", "accept")
    other_desk.do("bmi", "accept")
    assert "Undid: Accepted 1 mark for “Smoker”" in desk.do("ed_visits", "undo")
    assert decisions(desk, "smoker") == [None, False]
    assert "Undid: Disallowed" in desk.send("history/", to="history/undo/")
    assert "nothing to undo" in desk.do("smoker", "undo")
    assert desk.bench.knowledge.features == ["bmi"]


def test_undo_leaves_what_a_colleague_has_changed_since(desk, other_desk):
    number = desk.last_item("smoker")
    desk.do("smoker", f"allow:{number}")
    other_desk.do("smoker", f"disallow:{number}")
    assert "has been changed again since" in desk.do("smoker", "undo")
    assert decisions(desk, "smoker") == [None, False]


def test_undo_leaves_whole_an_intervention_that_a_colleague_has_used_since(desk, other_desk):
    starter = starters()[0]
    desk.do("smoker", "attach", name=starter.name)
    other_desk.do("ed_visits", "attach", name=starter.name)
    desk.do("smoker", "undo")
    assert desk.feature("smoker").interventions == []
    assert desk.bench.knowledge.interventions == (starter.intervention,)


def test_a_stale_page_cannot_overwrite_a_colleague_unseen(desk, other_desk):
    number, stale = desk.last_item("smoker"), desk.open(desk.feature("smoker").url)
    other_desk.do("smoker", f"disallow:{number}")
    assert "colleague changed this while you had it open" in stale(do=f"allow:{number}", htmx=True)
    assert decisions(desk, "smoker") == [None, False]
    desk.do("smoker", f"allow:{number}")
    assert decisions(desk, "smoker") == [None, True]


@pytest.mark.parametrize("carried", [False, True])
def test_two_clinicians_mark_ranges_of_one_feature_and_each_can_undo(
    desk, other_desk, program, clinician, carried
):
    if carried:
        earlier = Knowledge((Mark(Item("ed_visits", above=-1), True),))
        edit_draft(program=program, change=lambda _: earlier, summary="Marked", by=clinician)
    start = decisions(desk, "ed_visits")
    assert start[1:] == [carried or None] * 2
    _, middle, top = desk.bench.binning.items_of["ed_visits"]
    stale = other_desk.open(desk.feature("ed_visits").url)
    desk.do("ed_visits", f"disallow:{top}")
    assert "changed this" not in stale(do=f"{'disallow' if carried else 'allow'}:{middle}")
    assert decisions(desk, "ed_visits") == [start[0], not carried, False]
    assert "Undid" in desk.do("ed_visits", "undo")
    assert decisions(desk, "ed_visits") == [start[0], not carried, start[2]]
    assert "Undid" in other_desk.do("ed_visits", "undo")
    assert decisions(desk, "ed_visits") == start


def test_a_mark_and_two_attachments_from_stale_pages_are_all_kept(desk, other_desk):
    number, url = desk.last_item("smoker"), desk.feature("smoker").url
    mine, theirs = desk.open(url), other_desk.open(url)
    mine(do="attach", name="Call")
    theirs(do=f"allow:{number}")
    theirs(do="attach", name="Visit")
    mark = desk.bench.marks[number]
    assert (mark.allowed, mark.interventions) == (True, ("Call", "Visit"))


def test_two_tabs_that_offer_the_same_undo_take_back_one_change(desk):
    desk.do("smoker", "accept")
    desk.do("bmi", "accept")
    first, second = desk.open("history/"), desk.open("history/")
    first(to="history/undo/")
    assert "No more was undone" in second(to="history/undo/")
    assert desk.bench.knowledge.features == ["smoker"]


def test_two_clinicians_can_work_on_different_features(desk, other_desk):
    stale = desk.open(desk.feature("smoker").url)
    other_desk.do("ed_visits", "accept")
    stale(do="accept")
    assert desk.bench.reviewed == 2


def test_a_page_from_another_analysis_changes_nothing(desk, cohort, admin, colleague, run_jobs):
    stale = desk.open(desk.feature("smoker").url)
    newer = start_analysis(cohort=cohort, by=admin)
    run_jobs()
    move_draft(analysis=newer, by=colleague)
    assert "now on another analysis" in stale(do="accept")
    assert not desk.bench.knowledge.entries


def test_each_mark_keeps_its_history(desk, other_desk):
    number = desk.last_item("smoker")
    desk.do("smoker", f"allow:{number}")
    other_desk.do("smoker", f"disallow:{number}")
    shown = desk.read(f"ranges/{number}/")
    assert shown.index("Mark: Disallowed colleague") < shown.index("Mark: Allowed clinician")
    assert "Smoker: yes Mark Allowed Disallowed" in desk.read("history/2/")


def test_advice_goes_from_review_to_interventions_to_publishing(desk):
    assert advise(desk.bench).url == desk.bench.to_review[0].url
    for feature in desk.bench.to_review:
        desk.do(feature.name, "accept")
    while (advice := advise(desk.bench)).step.startswith("Add an intervention"):
        before, promised = desk.bench.tally.with_action, int(advice.why.split()[3])
        desk.send(advice.url, do="attach", name="Call")
        assert desk.bench.tally.with_action >= before + promised
    assert desk.bench.tally.with_action == desk.bench.tally.explained > 0
    assert advice.step == "Publish the draft"


def test_made_up_requests_are_refused(desk):
    url, seen = desk.feature("smoker").url, desk.bench.seen._asdict()
    assert desk.client.post(url, {"do": "accept"}).status_code == 400
    assert desk.client.post(url, seen | {"do": "bless"}).status_code == 400
    assert desk.client.post(url, seen | {"do": f"allow:{desk.last_item('bmi')}"}).status_code == 404
    for path in ("features/999/", "ranges/999/", f"rules/{10**30}/", f"releases/{10**30}/"):
        assert desk.client.get(ROOT + path).status_code == 404
    assert not Edit.objects.exists()


def test_only_a_clinician_edits(program, admin):
    with pytest.raises(PermissionDenied):
        edit_draft(program=program, change=lambda _: Knowledge(), summary="Cleared", by=admin)


def test_a_damaged_analysis_is_named(desk, analysis):
    default_storage.delete(analysis.files()[Part.RULES].key)
    caching.clear()
    assert "rules.parquet is missing" in desk.read()


def test_queries_do_not_grow_with_the_work(desk, release, django_assert_max_num_queries):
    url, seen = desk.feature("smoker").url, desk.bench.seen._asdict()
    mark = seen | {"do": f"disallow:{desk.last_item('smoker')}"}
    for path in (ROOT, url, f"{ROOT}rules/", f"{ROOT}history/"):
        with django_assert_max_num_queries(16):
            desk.client.get(path)
    with django_assert_max_num_queries(28):
        desk.client.post(url, mark, headers={"HX-Request": "true"})
