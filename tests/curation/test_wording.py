"""The library, a range's details, a feature's words, and what goes on into the next analysis."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from rules.knowledge import Intervention
from rules.knowledge.starter import implications_of, starter_named, starters, unreviewed_texts
from rules.reasons import interventions_of
from scoring.actions.analyses import delete_analysis
from scoring.models import Analysis
from tests.curation.desk import ROOT

SMOKING = "Offer help to stop smoking"
SOCIAL = "Social needs compete with asthma care."
SCRIPT = "<script>alert(1)</script>"


def wording_page(desk, feature):
    return f"{desk.feature(feature).url}wording/"


def test_one_step_attaches_to_all_allowed_ranges_and_a_patient_sees_it_once(desk):
    for feature in ("ed_visits", "steroid_courses"):
        desk.do(feature, "accept")
        desk.do(feature, "attach", name=" call " if feature == "ed_visits" else "Call")
        marks = desk.feature(feature).marks
        assert {mark.interventions for mark in marks if mark.allowed} == {("call",)}
    explainer, matches = desk.bench.explainer, desk.bench.flagged.matches
    reasons = [explainer.reason(rule, matches, 0) for rule in explainer.pick_rules(matches, 0)]
    assert sum(len(each.interventions) for r in reasons for each in r.items) > 1
    assert interventions_of(reasons) == ["call"]


def test_a_range_that_is_allowed_later_has_the_intervention_too(desk):
    lowest = desk.bench.binning.items_of["ed_visits"][0]
    desk.do("ed_visits", "accept")
    desk.do("ed_visits", "attach", name="Call")
    assert desk.bench.marks[lowest].allowed is False
    desk.do("ed_visits", f"allow:{lowest}")
    assert desk.bench.marks[lowest].interventions == ("Call",)


def test_attaching_says_what_is_missing(desk, race_let_in):
    assert "Type the intervention's name" in desk.do("smoker", "attach", name=" ")
    assert "Allow one first" in desk.do("race", "attach", name="Call")
    assert not desk.bench.knowledge.entries


def test_a_starter_is_labelled_until_a_clinician_clears_it(desk):
    assert "model-written, not reviewed by a clinician" in desk.read(desk.feature("smoker").url)
    desk.do("smoker", f"attach:{SMOKING}")
    assert desk.feature("smoker").marks[-1].implication.startswith("Smoke irritates")
    assert f"{SMOKING} Model-written, not reviewed" in desk.read("interventions/")
    desk.do("smoker", "accept")
    assert "would see 1 model-written intervention" in desk.read("publish/")
    desk.send(f"interventions/edit/?name={SMOKING}", name="Quitline", description="Call them.")
    assert desk.bench.knowledge.interventions == (
        Intervention("Quitline", "Call them.", False, SMOKING),
    )
    assert desk.feature("smoker").interventions == ["Quitline"]


@pytest.mark.parametrize("rename", [False, True])
def test_clearing_a_label_clears_it_from_the_starters_implications(desk, rename):
    desk.send("interventions/", starters="")
    [shared, *_] = (each for each in starters() if SOCIAL in implications_of(each.intervention))
    for starter in (starter_named(SMOKING), shared):
        name = f"Our {starter.name}" if rename else starter.name
        texts = {name, *implications_of(starter.intervention)}
        assert texts - {name} <= unreviewed_texts(desk.bench.knowledge)
        desk.send(f"interventions/edit/?name={starter.name}", name=name)
        assert not texts & unreviewed_texts(desk.bench.knowledge)
    assert "Starter asthma library" not in desk.read("interventions/")
    assert "not reviewed" not in desk.read(desk.feature("smoker").url)
    desk.do("smoker", f"attach:{SMOKING}")
    assert desk.feature("smoker").interventions == [f"Our {SMOKING}" if rename else SMOKING]


def test_the_library_refuses_a_second_of_one_name_and_removes_from_every_range(desk, reviewed):
    assert f"already has “{SMOKING}”" in desk.send("interventions/", name=SMOKING.upper())
    desk.send(f"interventions/edit/?name={SMOKING}", remove="")
    assert desk.feature("smoker").interventions == []
    desk.do("smoker", "undo")
    assert desk.feature("smoker").interventions == [SMOKING]
    assert desk.bench.knowledge.intervention(SMOKING).model_written


def test_a_range_says_what_it_implies(desk, reviewed):
    number = desk.last_item("smoker")
    desk.send(f"ranges/{number}/", implication="Smoke.", interventions=[SMOKING], another="Visit")
    mark = desk.bench.marks[number]
    assert (mark.implication, mark.interventions) == ("Smoke.", (SMOKING, "Visit"))


def test_a_preview_saves_nothing_and_saving_rewords_the_rules(desk):
    path, form = wording_page(desk, "ed_visits"), {"phrasing": "{value} trips to the ED"}
    assert "or more trips to the ED" in desk.send(path, htmx=True, **form)
    assert not desk.bench.knowledge.entries
    desk.send(path, **form)
    assert "or more trips to the ED" in desk.read("rules/", feature="ed_visits")


def test_a_refused_form_quotes_the_colleague_and_can_be_sent_again(desk, other_desk):
    path = wording_page(desk, "bmi")
    stale = desk.open(path)
    other_desk.send(path, label="body mass")
    shown = stale(label="weight for height")
    assert "This was changed to “body mass” while you had the form open" in shown
    assert desk.bench.knowledge.wording["bmi"].label == "body mass"
    desk.again(label="weight for height")
    assert desk.bench.knowledge.wording["bmi"].label == "weight for height"


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"cut_points": "2,5"}, "“2,5” is not a number"),
        ({"cut_points": "1e999"}, "finite"),
        ({"cut_points": " ".join(map(str, range(13)))}, "at most 12"),
        ({"phrasing": "{value.__class__}"}, "needs {value} once"),
    ],
)
def test_unclear_wording_is_refused(desk, form, cause):
    assert cause in desk.send(wording_page(desk, "bmi"), **form)
    assert not desk.bench.knowledge.entries


def test_cut_points_take_effect_at_the_next_analysis_and_the_work_carries_over(
    desk, reviewed, analysis, admin, client_for, run_jobs
):
    old = [mark.item for mark in desk.feature("ed_visits").marks]
    desk.send(wording_page(desk, "ed_visits"), label="ED trips", cut_points="4; 0")
    assert [mark.item for mark in desk.feature("ed_visits").marks] == old

    client_for(admin).post(f"{analysis.get_absolute_url()}re-mine/", {"workers": 1})
    newer = Analysis.objects.first()
    run_jobs()
    assert f"Carry over to {newer}" in desk.read()
    desk.client.post(f"{ROOT}move/", {"to": newer.pk})
    feature = desk.feature("ed_visits")
    assert [(m.item.above, m.item.up_to) for m in feature.marks] == [
        (None, 0),
        (0, None),
        (4, None),
    ]
    assert (feature.label, feature.marks[-1].allowed) == ("ED trips", True)
    assert feature.marks[-1].interventions

    delete_analysis(analysis=newer, by=admin)
    assert [mark.item for mark in desk.feature("ed_visits").marks] == old


def test_an_export_imports_as_the_same_draft(desk, reviewed):
    exported, before = desk.client.get(f"{ROOT}file/export/").content, desk.bench.knowledge
    desk.do("smoker", f"disallow:{desk.last_item('smoker')}")
    desk.do("bmi", "attach", name="Only in the draft")
    shown = desk.send("file/", file=SimpleUploadedFile("k.toml", exported), replace="on")
    assert "Smoker: yes Mark Disallowed Allowed" in shown
    assert desk.bench.knowledge.entries == before.entries


def uploaded(ranges):
    head = 'format = "asthma-portal knowledge"\nversion = 1\n[[features.ed_visits.ranges]]\n'
    return SimpleUploadedFile("k.toml", (head + ranges).encode())


def test_importing_one_range_leaves_the_others_and_the_page_says_what_happened(desk):
    _, middle, top = desk.bench.binning.items_of["ed_visits"]
    desk.do("ed_visits", f"disallow:{top}")
    item, words = desk.bench.binning.items[middle], desk.bench.words
    ranges = f'above = {item.above}\nmark = "allow"'
    shown = desk.send("file/", file=uploaded(ranges))
    assert [mark.allowed for mark in desk.feature("ed_visits").marks] == [None, True, False]
    assert f"Before After {words.item(item)} Mark Undecided Allowed Decision support" in shown

    shown = desk.send("file/", file=uploaded(ranges), replace="on")
    assert desk.bench.marks[top].allowed
    assert f"{words.item(desk.bench.binning.items[top])} Mark Disallowed Allowed" in shown


def test_an_import_names_the_ranges_that_the_analysis_lacks(desk, reviewed):
    before = desk.bench.marks
    shown = desk.send("file/", file=uploaded('above = 40\nmark = "disallow"'))
    assert f"not ranges of {desk.bench.analysis}: “41 or more ED visits" in shown
    assert desk.bench.marks == before


def test_an_import_names_its_mistakes(desk):
    assert "not valid TOML" in desk.send("file/", file=SimpleUploadedFile("k.toml", b"a,b"))
    assert not desk.bench.knowledge.entries
    text = b'format = "asthma-portal knowledge"\nversion = 1\n[features.smokr]\nlabel = "smokes"'
    text += b'\n[[features.bmi.ranges]]\nvalue = "high"\nmark = "allow"'
    shown = desk.send("file/", file=SimpleUploadedFile("k.toml", text))
    assert "not features of “Example cohort”: smokr." in shown
    assert not any(mark.allowed for mark in desk.feature("bmi").marks)


def test_typed_text_stays_text(desk, release):
    url = desk.feature("smoker").url
    desk.do("smoker", "attach", name=SCRIPT)
    desk.send(f"{url}wording/", label=SCRIPT)
    pages = ("", "interventions/", "rules/?feature=smoker", "history/", "publish/patients/")
    for path in (url, f"{ROOT}publish/", *(ROOT + each for each in pages)):
        page = desk.client.get(path).text
        assert SCRIPT not in page
        assert "&lt;script&gt;" in page, path
