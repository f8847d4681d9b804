import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from care.models.names import display_name, folded
from care.patients.risk_words import one_in


@pytest.mark.parametrize(
    ("chance", "words"),
    [
        (0.34, "about 1 in 3"),
        (0.04, "about 1 in 25"),
        (0.036, "about 1 in 30"),
        (0.12, "about 1 in 8"),
        (0.62, "about 3 in 5"),
        (0.97, "more than 9 in 10"),
        (0.002, "about 1 in 500"),
        (0.0, "less than 1 in 1,000"),
    ],
)
def test_risk_in_words(chance, words):
    assert one_in(chance) == words


@given(st.floats(0.001, 0.95))
def test_the_words_stay_close_to_the_risk(chance):
    some, of = map(int, re.findall(r"\d+", one_in(chance).replace(",", "")))
    assert 0.75 < some / of / chance < 1.3


@pytest.mark.parametrize(
    ("details", "name"),
    [
        ({"Clinic": "North", "Patient name": "Test One"}, "Test One"),
        ({"LAST_NAME": "One", "FirstName": "Test"}, "Test One"),
        ({"Name": "Test", "Surname": "One"}, "Test One"),
        ({"Name": "ONE, TEST", "Last name": "One"}, "ONE, TEST"),
        ({"Clinic name": "North", "Provider name": "Test Doctor"}, ""),
    ],
)
def test_only_a_patients_own_name_is_taken_for_it(details, name):
    assert display_name(details.items()) == name


def test_search_ignores_case_accents_and_punctuation():
    assert folded("O’BRIÉN (555) 01-23") == folded("obrien 555 0123")
