"""Each way of saving a table gives the clean table, or a message that names the cause."""

import gzip
import io
import random
from datetime import date

import pandas as pd
import pytest
import xlsxwriter

from asthma_portal.errors import InputError
from cohorts.tables.cells import limits
from cohorts.tables.files import delimited
from cohorts.tables.files.opening import read_sheet
from tests.cohorts.tables.examples import listed, read

CLEAN = """id,clinic,cost,bmi,outcome
007,Niño,1234,21.5,1
7,"North, 2",15,,0
8,Niño,0,30.25,
"""
EUROPEAN = "id;clinic;cost;bmi;outcome\n007;Niño;1.234;21,5;1\n7;North, 2;15;;0\n8;Niño;0;30,25;\n"
ROWS = [
    ["id", "clinic", "cost", "bmi", "outcome"],
    ["007", "Niño", 1234, 21.5, True],
    [7, "North, 2", 15, None, False],
    [8, "Niño", 0, 30.25, None],
]


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "m/d/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return file.getvalue()


SAVED = {
    "semicolons and decimal commas": EUROPEAN,
    "tabs": EUROPEAN.replace(";", "\t"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "a title": "Asthma registry\nExported May 1, 2024\n\n" + CLEAN,
    "a count of rows in German": CLEAN + "\n(3 Zeilen betroffen)\n",
    "empty rows": CLEAN.replace("\n7", "\n\n,,,,\n7") + "\n\n",
    "spaces after commas": CLEAN.replace(",", ", ").replace(",  2", ", 2"),
    "a separator at each line's end": CLEAN.replace("\n", ",\n"),
    "thousands": CLEAN.replace("1234", '"$1,234"'),
    "yes and no": CLEAN.replace(",1\n", ",Yes\n").replace(",0\n", ",no\n"),
    "true and false": CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",FALSE\n"),
    "other names for the keys": CLEAN.replace("id,", " ID ,").replace("outcome", "Outcome"),
    "gzip": gzip.compress(CLEAN.encode()),
    "Excel": workbook(Notes=[["Read me"]], Patients=[["Asthma registry"], [], *ROWS]),
    "Parquet": pd.read_csv(io.StringIO(CLEAN), dtype={"id": str}).to_parquet(),
}


@pytest.mark.parametrize("data", [CLEAN, *SAVED.values()], ids=["clean", *SAVED])
def test_a_file_reads_as_the_clean_one(data):
    table = read(data)
    assert table.ids == ["007", "7", "8"]
    assert table.keys["outcome"].tolist() == [1, 0, -1]
    assert {name: listed(column) for name, column in table.values.items()} == {
        "clinic": ["Niño", "North, 2", "Niño"],
        "cost": [1234, 15, 0],
        "bmi": [21.5, None, 30.25],
    }


def test_excel_keeps_text_ids_and_dates_and_refuses_an_id_that_it_rounded():
    rows = [["id", "day", "outcome", "age"], ["00001", date(2020, 4, 3), 1, 5], [1, 43924, 0, 6]]
    table = read(workbook(Sheet=rows), period="day")
    assert table.ids == ["00001", "1"]
    assert [period.label for period in table.layout.periods] == ["2020-04-03"]
    rows[2][0] = 2**60
    with pytest.raises(InputError, match=r"row 3: .* a spreadsheet has rounded"):
        read(workbook(Sheet=rows), period="day")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CLEAN + "9,South,1,20,1,extra\n", 'column "outcome", row 5: The header has 5 cells'),
        (CLEAN + "9,South,1", 'column "bmi", row 5: .* this row has 3'),
        (CLEAN + '9,"South,1,20,1\n10,South,1,20,1\n', "row 5: A quotation mark is not closed"),
        (CLEAN.replace("bmi", "ID"), '2 columns are named "id"'),
        (CLEAN.partition("\n")[0], "column names but no rows"),
        ("", "empty"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged"),
        (SAVED["Parquet"][:-50], "damaged"),
        (SAVED["Excel"][:-50], "damaged"),
        (b"\x89PNG\0\0\x81\x8d" * 20, "not a table"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_with_the_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


@pytest.mark.parametrize("form", ["CRLF", "Excel", "Parquet"])
@pytest.mark.parametrize("name", ["ROWS", "COLUMNS", "CELLS"])
def test_a_file_past_a_limit_is_refused(monkeypatch, form, name):
    monkeypatch.setattr(limits, name, limits.Limit(2, name, ""))
    with pytest.raises(InputError, match=f"past the limit of 2 {name}"):
        read(SAVED[form])


def test_gzip_is_refused_past_the_unpacked_limit(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_MB", limits.Limit(1, "MB when unpacked", ""))
    with pytest.raises(InputError, match="past the limit of 1 MB when unpacked"):
        read(gzip.compress(CLEAN.encode() * 20_000))


def test_a_stray_cell_at_the_far_end_of_a_sheet_is_refused_before_room_is_made_for_it():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet().write("XFD1048576", "x")
    with pytest.raises(InputError, match="cells in an Excel sheet"):
        read(file.getvalue())


@pytest.mark.parametrize("seed", range(20))
def test_arrow_reads_what_the_csv_module_reads(seed):
    rng = random.Random(seed)
    cells = [
        "",
        "1",
        "2.5",
        "a b",
        "é",
        "x,y",
        'say "hi"',
        " padded ",
        *["two\nlines"] * (seed % 2),
    ]
    rows = [["a", "b", "c"], *([str(at), *rng.choices(cells, k=2)] for at in range(12))]
    data = pd.DataFrame(rows).to_csv(index=False, header=False).encode()
    fast, slow = read_sheet(data), delimited.read_rows(iter(rows))
    for name in rows[0]:
        assert fast.column(name).cells() == slow.column(name).cells()
    assert fast.rows.tolist() == slow.rows.tolist()


def cells_and_rows(data):
    sheet = read_sheet(data)
    cells = {name: sheet.column(name).cells().to_pylist() for name in sheet.cells.column_names}
    return cells, sheet.rows.tolist()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("odd", ["", ",,\n", "(3 rows)\n", '7,a,"x\n8,b,y"\n', '7, "a",é\n'])
def test_the_size_of_a_batch_changes_nothing(monkeypatch, encoding, odd):
    rows = "".join(f"{at},{at % 3},é{at}\n" for at in range(150))
    data = f"a,b,c\n{rows}{odd}{rows}".encode(encoding)
    whole = cells_and_rows(data)
    monkeypatch.setattr(delimited, "BATCH_BYTES", 500)
    assert cells_and_rows(data) == whole
    assert whole[0]["c"][-150:] == [f"é{at}" for at in range(150)]


def test_a_quoted_line_break_at_the_end_of_a_batch_makes_no_row(monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_BYTES", 1)
    cells, _ = cells_and_rows(b'a,b\n1,"x\n2,y"\n3,z\n')
    assert cells == {"a": ["1", "3"], "b": ["x\n2,y", "z"]}


def test_a_very_long_cell_is_refused_by_row():
    with pytest.raises(InputError, match=r"row 5: .* longer than 100,000 characters"):
        read(CLEAN + f"9,{'x' * 5_000_000},1,20,1\n")


def test_reading_stops_after_a_few_uneven_rows():
    with pytest.raises(InputError) as caught:
        read(CLEAN + "9,South\n" * 50)
    assert [problem.row for problem in caught.value.problems] == list(range(5, 14))


def test_a_workbook_without_cells_is_refused():
    with pytest.raises(InputError, match="This workbook is empty"):
        read(workbook(Sheet=[]))
