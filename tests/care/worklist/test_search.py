import pytest

from care.models.names import search_text
from care.worklist.listing import search_words

FOUND = [
    ("8015550007", "+1 (801) 555-0007"),
    ("(801) 555 0007", "801.555.0007"),
    ("9434765919", "943 476 5919"),
    ("soren", "Søren"),
    ("SØREN", "Soren"),
    ("lukasz", "Łukasz"),
    ("dang", "Đặng"),
    ("yildiz", "Yıldız"),
    ("aeby strauss", "Æby Strauß"),
    ("kealii", "Keali\u02bbi"),
    ("obrien", "O\u2019Brien"),
    ("иван", "Иванов"),
    ("李", "李明"),
]


def finds(typed, *values):
    return all(word in search_text(values) for word in search_words(typed))


@pytest.mark.parametrize(("typed", "stored"), FOUND)
def test_a_detail_is_found_however_it_is_written(typed, stored):
    assert finds(typed, "P1", stored)


def test_a_search_does_not_find_what_is_not_there():
    assert not finds("1234", "12", "34")
    assert not finds("李", "P1", "Lisa")


def test_the_list_finds_a_phone_number_and_puts_an_exact_id_first(
    next_year, refresh_with, entry_at, manager, listed
):
    theirs = entry_at(500).patient.record_number

    def renamed(frame):
        ids = frame["patient_id"].replace(theirs, "a7")
        names = (frame["name"] + " of flat A7").mask(ids == "a7", "Søren +1 (801) 555-0007")
        return frame.assign(patient_id=ids, name=names)

    refresh_with(next_year(renamed))
    assert listed(manager, search="soren 8015550007") == ["a7"]
    for typed, sort in (("a7", "rank"), ("A7", "-rank")):
        first, *others = listed(manager, search=typed, sort=sort)
        assert (first, len(others)) == ("a7", 999)
