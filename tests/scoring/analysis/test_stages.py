from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cohorts.columns import Columns
from cohorts.features import Wording
from cohorts.tables import from_frame
from rules.explainer import Explainer
from rules.knowledge import Knowledge, Mark, resolve, suggested_knowledge
from rules.rule_set import Grade
from rules.thresholds import PAPER, Overrides
from scoring.analysis.rule_search import mine_rules, plan_search
from scoring.analysis.stages import analyze, conclude
from scoring.risk.split import FIXED_OUTCOME, TEST, split_rows
from scoring.settings.analysis import ModelSettings, Settings
from scoring.worklist.files import worklist_lines
from tests.examples import COLUMNS, YEARS, example_findings, example_frame, example_table


def analyzed(frame, accept=False, **columns):
    return analyze(from_frame(frame, replace(COLUMNS, **columns)), Settings(), accept=accept)


def lines(findings, knowledge=None):
    binning = findings.rule_set.binning
    resolution = resolve(knowledge or suggested_knowledge(binning), binning)
    explainer = Explainer(findings.rule_set, resolution)
    return worklist_lines(findings.ranking, findings.fit.model, explainer)


def remined(**chosen):
    table, fit, settings = example_table(), example_findings().fit, Settings(**chosen)
    plan, rows = plan_search(table, fit, settings)
    return conclude(table, fit, plan, rows, mine_rules(rows, plan), settings)


def test_the_planted_causes_are_found_and_flagged_patients_explained():
    findings = example_findings()
    flagged = [line for line in lines(findings) if line.flagged]
    assert findings.fit.facts.top_features[0] == "ed_visits"
    assert len(flagged) == 100
    assert sum(line.explained for line in flagged) >= 98


def test_expected_rates_hold_on_new_patients_where_mined_confidences_do_not():
    findings, new = example_findings(), example_table(60_000, seed=1)
    new = new.take(new.labelled)
    rules, membership = findings.rule_set, findings.rule_set.binning.membership(new.values)
    strong = np.flatnonzero(rules.strong)
    fits = [membership[rules.items_in(rule)].all(axis=0) for rule in strong]
    observed = np.mean([new.outcome[rows].mean() for rows in fits])
    assert rules.expected_rate[strong].mean() == pytest.approx(observed, abs=0.05)
    assert (rules.with_outcome / rules.matched)[strong].mean() > observed + 0.05


def test_an_analysis_repeats_exactly_even_on_shuffled_rows():
    again = analyzed(example_frame().sample(frac=1, random_state=0))
    assert again.rule_set.to_bytes() == example_findings().rule_set.to_bytes()
    assert lines(again) == lines(example_findings())


def test_test_rows_change_no_cut_threshold_or_rule():
    frame, other = example_frame(), example_frame(seed=5)
    tested = frame["year"] == 2023
    other["hospital_visit"] = 1 - other["hospital_visit"]
    other["ed_visits"] *= 7
    frame.loc[tested] = other.loc[tested]
    findings, original = analyzed(frame, accept=True), example_findings()
    assert (findings.plan, findings.phases) == (original.plan, original.phases)
    assert findings.rule_set.to_bytes() == original.rule_set.to_bytes()


def test_marks_change_no_risk_or_rank():
    original = example_findings()
    items = original.rule_set.binning.items
    knowledge = Knowledge(tuple(Mark(item, item.feature == "smoker") for item in items))
    curated = analyze(example_table(), Settings(knowledge=knowledge, allowed_only=True))
    before, after = lines(original), lines(curated, knowledge)
    assert [(line.id, line.risk) for line in after] == [(line.id, line.risk) for line in before]
    assert [line.reasons for line in after] != [line.reasons for line in before]


def test_where_no_rule_explains_a_patient_the_models_own_contributions_are_given():
    findings = remined(thresholds=Overrides(min_confidence=1, min_count=500))
    items = findings.rule_set.binning.items
    marks = (Mark(item, False) for item in items if item.feature != "missed_appointments")
    knowledge = suggested_knowledge(findings.rule_set.binning).with_marks(marks)
    gaps = [line for line in lines(findings, knowledge) if line.flagged and not line.explained]
    given = {each.feature for line in gaps for each in line.contributions}
    assert "missed_appointments" in given
    assert "ed_visits" not in given


@pytest.mark.parametrize("seed", range(3))
def test_on_a_random_outcome_no_rule_claims_15_percent(seed):
    frame = example_frame(8_000, seed)
    random = np.random.default_rng(seed + 100).random(len(frame)) < 0.1
    findings = analyzed(frame.assign(hospital_visit=random.astype(int)))
    assert not (findings.rule_set.expected_rate >= 0.15).any()
    assert any("cannot be told from chance" in notice for notice in findings.notices)


def test_with_too_few_events_everyone_is_scored_and_no_rule_is_invented():
    findings = analyzed(example_frame(240))
    assert (len(findings.rule_set), len(findings.ranking)) == (0, 60)
    assert any("too few" in notice for notice in findings.notices)


@pytest.mark.parametrize(
    "leak",
    [
        lambda outcome, noise: 3 * outcome + noise,
        lambda outcome, noise: np.where(outcome * noise > 0.3, "admitted", None),
    ],
)
def test_a_column_that_gives_the_outcome_away_is_named_and_left_out_unless_kept(leak):
    frame = example_frame(2_000)
    outcome = frame["hospital_visit"].fillna(0).to_numpy(int)
    frame["billed"] = leak(outcome, np.random.default_rng(1).random(len(frame)).round(2))
    findings = analyzed(frame)
    assert "billed" not in findings.fit.facts.importance
    assert any("“billed” gives the outcome away" in notice for notice in findings.notices)
    kept = analyzed(frame, accept=True, keep=("billed",))
    assert "billed" in kept.fit.facts.importance
    assert any("“billed” was kept by choice" in notice for notice in kept.notices)


@pytest.mark.parametrize("scale", [lambda x: x, lambda x: x / (1 + x)], ids=["points", "shares"])
def test_scores_made_elsewhere_keep_their_order_and_are_explained(scale):
    frame = example_frame()
    jitter = np.random.default_rng(1).random(len(frame))
    frame["score"] = scale(2 * frame["ed_visits"] + frame["smoker"] + jitter)
    findings = analyzed(frame, risk="score")
    expected = frame[frame["year"] == 2024].sort_values("score", ascending=False)
    assert findings.ranking.table.ids == expected["patient_id"].tolist()
    assert findings.fit.facts.top_features[:2] == ("ed_visits", "smoker")
    assert sum(line.explained for line in lines(findings)) >= 95


def test_paper_settings_mine_only_strong_rules_at_the_papers_thresholds():
    findings = remined(paper=True)
    assert list(findings.plan.searches) == [Grade.STRONG]
    assert findings.plan.searches[Grade.STRONG].thresholds == PAPER
    assert findings.phases[Grade.STRONG].tau == 0.15


def test_a_higher_minimum_confidence_holds_for_every_strong_rule():
    rules = remined(thresholds=Overrides(min_confidence=0.7)).rule_set
    assert (rules.with_outcome / rules.matched)[rules.strong].min() >= 0.7


def test_a_row_sample_and_top_features_narrow_the_search():
    assert remined(sample_rows=500).rule_set.matched.max() <= 500
    narrow = analyze(example_table(), Settings(model=ModelSettings(top_features=2)))
    assert len(narrow.rule_set.binning.features) == 2


def test_a_draft_that_decides_nothing_mines_as_no_draft_does():
    draft = Knowledge(wording={"smoker": Wording("smokes")})
    with_draft, without = (remined(allowed_only=True, knowledge=each) for each in (draft, None))
    assert len(with_draft.rule_set) > 0
    assert with_draft.rule_set.to_bytes() == without.rule_set.to_bytes()


@pytest.mark.parametrize(("final", "ed_visits"), [(False, True), (True, False)])
def test_an_undecided_item_takes_its_suggestion_unless_the_knowledge_is_final(final, ed_visits):
    binning = example_findings().rule_set.binning
    smoker, visits = (binning.items_of[name][-1] for name in ("smoker", "ed_visits"))
    knowledge = Knowledge((Mark(binning.items[smoker], False),))
    settings = Settings(knowledge=knowledge, knowledge_is_final=final)
    allowed = settings.marks_in_effect(binning).allowed
    assert (allowed[smoker], allowed[visits]) == (False, ed_visits)


def test_the_last_labelled_period_is_the_test_set():
    split = split_rows(example_table(), ModelSettings())
    assert ((split.fold == TEST) == (example_frame()["year"] == 2023)).all()


def test_training_outcomes_end_before_the_test_rows_begin():
    split = split_rows(example_table(), ModelSettings(outcome_months=24))
    assert set(example_frame()["year"][split.training]) == {2021}


def repeated_patients(changed):
    """Features that are noise but never change, and an outcome that seldom does."""
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(600), 4)
    frame = pd.DataFrame(rng.normal(size=(600, 4))[patient].round(2)).add_prefix("noise_")
    outcome = (rng.random(600) < 0.25)[patient] ^ (rng.random(len(patient)) < changed)
    frame = frame.assign(id=patient, year=np.tile(YEARS, 600), y=outcome.astype(int))
    return from_frame(frame, Columns(id="id", period="year", outcome="y"))


@pytest.mark.parametrize("changed", [0, 0.01])
def test_an_outcome_that_never_changes_within_a_patient_is_split_by_patient(changed):
    table = repeated_patients(changed)
    findings = analyze(table, Settings())
    assert table.keys.assign(fold=findings.fit.fold).groupby("id")["fold"].nunique().max() == 1
    assert FIXED_OUTCOME in findings.notices
    assert len(findings.rule_set) == 0


def test_an_outcome_that_only_tends_to_recur_is_still_tested_on_the_last_period():
    table = repeated_patients(changed=0.1)
    assert set(table.period[split_rows(table, ModelSettings()).test]) == {3}


def test_without_a_period_a_patients_rows_stay_together_and_the_worklist_has_the_last():
    frame = example_frame().dropna(subset="hospital_visit").reset_index(drop=True)
    findings = analyzed(frame, period=None)
    assert frame.assign(fold=findings.fit.fold).groupby("patient_id")["fold"].nunique().max() == 1
    assert findings.ranking.from_test_rows
    assert set(findings.ranking.table.values["year"]) == {2023}


def test_patients_who_are_ranked_on_an_older_row_are_counted_in_a_notice():
    frame = example_frame(240).drop(index=[3, 7])
    frame.loc[[2, 6], "hospital_visit"] = None
    assert "2 of 60 scored patients have no current row in 2024" in analyzed(frame).notices[-1]
