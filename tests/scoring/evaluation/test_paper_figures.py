"""Counts printed in Luo et al. 2020 must give the figures printed beside them."""

import numpy as np
import pandas as pd
import pytest

from cohorts.columns import Columns
from cohorts.tables import from_frame
from scoring.evaluation.characteristics import characteristics
from scoring.evaluation.performance import Cutoff
from scoring.report.numbers import p_value, share_of
from scoring.stats.shares import Share
from scoring.stats.significance import chi_square_p, trend_p
from scoring.worklist.ranking import Ranking

WITHOUT, WITH = 18_444, 812

# Table 2's rows without and with the outcome, then Table 3's P value for 2017.
CATEGORIES = {
    "gender": ([(11_001, 439), (7_443, 373)], ".002"),
    "ethnicity": ([(16_242, 618), (2_020, 192), (182, 2)], "<.001"),
    "race": ([(17_025, 681), (299, 47), (361, 42), (195, 10), (146, 13), (418, 19)], "<.001"),
    "insurance": ([(1_136, 142), (4_920, 208), (12_388, 462)], "<.001"),
    "smoking": ([(13_956, 583), (2_243, 83), (2_245, 146)], "<.001"),
}
AGES = {70: (3_833, 46), 18: (9_879, 386), 17.9: (3_054, 181), 5.9: (1_678, 199)}
DURATIONS = [(10_710, 423), (7_734, 389)]
FLAGS = {
    "sleep_apnea": ((2_925, 78), "<.001"),
    "sinusitis": ((746, 34), ".91"),
    "premature_birth": ((435, 41), "<.001"),
    "obesity": ((3_389, 116), ".004"),
    "reflux": ((3_477, 71), "<.001"),
    "eczema": ((273, 34), "<.001"),
    "cystic_fibrosis": ((94, 1), ".20"),
    "copd": ((1_033, 23), "<.001"),
    "bronchopulmonary_dysplasia": ((12, 3), ".02"),
    "anxiety_or_depression": ((3_815, 131), ".002"),
    "allergic_rhinitis": ((382, 10), ".13"),
    "systemic_corticosteroid": ((11_327, 693), "<.001"),
    "saba": ((13_046, 739), "<.001"),
    "mast_cell_stabilizer": ((8, 0), ">.99"),
    "laba": ((47, 5), ".11"),
    "leukotriene_modifier": ((3_364, 209), "<.001"),
    "ics_with_laba": ((4_178, 222), ".002"),
    "ics": ((6_817, 424), "<.001"),
}


def column(values, counts):
    """Rows without the outcome come first."""
    return np.concatenate([np.repeat(values, sizes) for sizes in np.transpose(counts)])


@pytest.fixture(scope="module")
def table_2():
    columns = {
        "id": np.arange(WITHOUT + WITH),
        "outcome": np.repeat([0, 1], [WITHOUT, WITH]),
        "age": column(list(AGES), list(AGES.values())),
    }
    for name, (counts, _) in CATEGORIES.items():
        columns[name] = column(list("abcdef"[: len(counts)]), counts)
    for name, ((others, events), _) in FLAGS.items():
        columns[name] = column([1, 0], [(others, events), (WITHOUT - others, WITH - events)])
    roles = Columns(id="id", outcome="outcome", age="age", subgroup=(*CATEGORIES, *FLAGS))
    return from_frame(pd.DataFrame(columns), roles)


@pytest.fixture(scope="module")
def described(table_2):
    everyone = np.ones(len(table_2), bool)
    return {each.column: each for each in characteristics(table_2, everyone, ~everyone, (), {})}


@pytest.mark.parametrize("name", [*CATEGORIES, *FLAGS])
def test_table_2_gives_the_p_values_of_table_3(described, name):
    assert p_value(described[name].training.p_value) == (CATEGORIES | FLAGS)[name][1]


def test_ages_fall_in_the_papers_groups_and_are_tested_for_a_trend(described):
    age = described["age"]
    assert age.groups == (
        "less than 6 years",
        "6 to 17 years",
        "18 to 64 years",
        "at least 65 years",
        "not recorded",
    )
    assert age.training.counts == (*reversed(AGES.values()), (0, 0))
    assert age.ordered
    assert p_value(age.training.p_value) == "<.001"


def test_duration_of_asthma_needs_the_trend_test_to_come_under_a_thousandth():
    assert p_value(trend_p(np.array(DURATIONS))) == "<.001"
    assert trend_p(np.array(DURATIONS)) < chi_square_p(np.array(DURATIONS))


def test_only_thin_tables_are_called_sparse(described):
    sparse = {name for name, each in described.items() if each.training.sparse}
    assert sparse == {
        "cystic_fibrosis",
        "bronchopulmonary_dysplasia",
        "mast_cell_stabilizer",
        "laba",
    }


def test_flagging_gives_the_papers_measures(table_2):
    risk = np.zeros(len(table_2))
    risk[: 1_925 - 436] = risk[-436:] = 0.5
    ranking = Ranking.of(table_2, risk)

    cutoff = Cutoff.at(ranking.flagged, ranking.table.outcome)

    assert cutoff.flagged == Share(1_925, 19_256)
    assert share_of(cutoff.sensitivity) == "53.7% (436 of 812)"
    measures = (cutoff.sensitivity, cutoff.specificity, cutoff.ppv, cutoff.npv)
    assert [f"{each.rate:.2%}" for each in measures] == ["53.69%", "91.93%", "22.65%", "97.83%"]
