import re
from pathlib import Path

import pytest

from asthma_portal.errors import InputError
from cohorts.features import Wording
from rules.items import Item
from rules.knowledge import Block, Intervention, Knowledge, Mark, read_knowledge, write_knowledge

HEAD = 'format = "asthma-portal knowledge"\nversion = 1\n'
VISITS, PAYER = Item("ed_visits", above=2), Item('payer.é "x"', values=("007",))
KNOWLEDGE = Knowledge(
    marks=(
        Mark(VISITS, True, ("Call “soon”",), "Poor control,\nagain."),
        Mark(Item("ed_visits", up_to=2.95), False),
        Mark(PAYER, None),
    ),
    interventions=(Intervention("Call “soon”", "Within a week.", True, "Call"),),
    wording={
        "ed_visits": Wording(
            "short-acting β2-agonist fills", "", "{value} ED visits", {"0": "none"}
        )
    },
    cut_points={"age": (4, 64.5)},
    blocked=(Block((VISITS, PAYER), "Not plausible."),),
)


def with_range(lines):
    return f"{HEAD}[[features.ed_visits.ranges]]\n{lines}".encode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_what_is_written_is_read_back_however_it_is_saved(encoding, line_end):
    saved = write_knowledge(KNOWLEDGE).decode().replace("\n", line_end).encode(encoding)
    assert read_knowledge(saved).entries == KNOWLEDGE.entries


@pytest.mark.parametrize("label", ["short-acting β2-agonist fills", "kg/m²", "≥ 65", "é", "哮喘"])
def test_one_word_that_is_not_ascii_is_not_taken_for_another_encoding(label):
    knowledge = Knowledge(wording={"fills": Wording(label)})
    assert read_knowledge(write_knowledge(knowledge)) == knowledge


def test_the_manuals_example_is_read():
    manual = (Path(__file__).parents[3] / "docs" / "clinician.md").read_text()
    knowledge = read_knowledge(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1].encode())
    assert knowledge.mark(Item("ed_visits", above=1)).interventions == ("Book a follow-up visit",)
    assert knowledge.cut_points == {"ed_visits": (1, 3)}
    assert len(knowledge.blocked) == 1


def test_a_file_as_someone_would_type_it():
    typed = with_range('above = "2"\nmark = " Allowed"\ninterventions = "Call"')
    knowledge = read_knowledge(typed, features=["ED_Visits"])
    assert knowledge.marks == (Mark(Item("ED_Visits", above=2), True, ("Call",)),)
    assert knowledge.interventions == (Intervention("Call"),)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (HEAD.encode("utf-16"), "Save it as UTF-8"),
        (f"{HEAD}# é".encode("cp1252"), "Save it as UTF-8"),
        (b"", "not a knowledge file"),
        (b"id,age\n1,2\n", "not valid TOML"),
        (HEAD.replace("1", "2").encode(), "version = 1"),
        (with_range('above = 2\nmark = "maybe"'), "range 1 of “ed_visits”: The mark is “maybe”"),
        (with_range('abov = 2\nmark = "allow"'), "no key named `abov`"),
        (with_range('above = 5\nup_to = 2\nmark = "allow"'), "must be less than"),
        (with_range('above = nan\nmark = "allow"'), "finite"),
        (with_range('mark = "allow"'), "Give either"),
        (with_range('value = "a\\u0000"\nmark = "allow"'), "null character"),
        (
            with_range('above = 2\nmark = "allow"\n[[features.ed_visits.ranges]]\n')
            + b'above = 2\nmark = "disallow"',
            "same range",
        ),
        (f'{HEAD}[features.age]\nphrasing = "old"'.encode(), "needs {value}"),
        (f"{HEAD}{'a.' * 50_000}a = 1".encode(), "nested too deeply"),
        (f"{HEAD}a = {'[' * 50_000}".encode(), "nested too deeply"),
        (b"#" * 2_000_001, "at most 2 MB"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_mistake_is_named(data, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        read_knowledge(data)
