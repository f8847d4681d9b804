import pandas as pd
import pytest

from asthma_portal.errors import InputError
from cohorts.columns import Columns
from cohorts.tables import from_frame
from scoring.settings.subgroup import Subgroup
from tests.examples import example_table


@pytest.fixture(scope="module")
def table():
    frame = pd.DataFrame(
        {
            "id": ["ana", "bo", "cy", "di"],
            "age": [5, 17, 18, None],
            "Race": ["Black", "White", "black", None],
            "clinic": ["A&E", "North", "North", ""],
            "band": [">=65", "<65", "<65", ">=65"],
            "bmi<25": [1, 0, 1, 0],
        }
    )
    return from_frame(frame, Columns(id="id", detail=("clinic",), keep=("Race", "band")))


@pytest.mark.parametrize(
    ("typed", "members"),
    [
        ("Race=Black", "ana cy"),
        (" race = BLACK ", "ana cy"),
        ("age<18", "ana bo"),
        ("age >= 18", "cy"),
        ("age=17", "bo"),
        ("race=Black & age<18", "ana"),
        ("race=Black&age<=18&age>5", "cy"),
        ("race=", "di"),
        ("age=", "di"),
        ("clinic=A&E", "ana"),
        ("clinic=A&E & age<6", "ana"),
        ("band=>=65", "ana di"),
        ("bmi<25=1", "ana cy"),
    ],
)
def test_subgroups_as_people_type_them(table, typed, members):
    subgroup = Subgroup.parse(typed).as_spelled_in(table)
    assert table.take(subgroup.members(table)).ids == members.split()


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("Black", "Write it as race=Black"),
        ("age<young", "is not a subgroup"),
        ("rase=Black", 'Did you mean "Race"'),
        ("race=Blak", 'No row has "race=Blak".$'),
        ("age=old", "No row has"),
    ],
)
def test_a_mistake_is_named(table, typed, message):
    with pytest.raises(InputError, match=message):
        Subgroup.parse(typed).as_spelled_in(table)


@pytest.mark.parametrize(
    ("typed", "hint"),
    [("name=zzz", ""), ("bmi=1000", ""), ("race=Blak", ' Its commonest values are "White", .*')],
)
def test_a_mistake_quotes_only_values_that_many_patients_share(typed, hint):
    with pytest.raises(InputError, match=f'^No row has "{typed}".{hint}$'):
        Subgroup.parse(typed).as_spelled_in(example_table())


def test_a_subgroup_reads_as_words():
    subgroup = Subgroup.parse("payer_type=Public & age>=18 & age<65")
    assert subgroup.in_words({}) == "Payer type: Public, age: 18 to under 65"
