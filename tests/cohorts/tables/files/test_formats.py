"""Workbooks, Parquet's types, statistical packages and folders of parts."""

import gzip
import io
import shutil
from decimal import Decimal
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter

from asthma_portal.errors import InputError
from cohorts.tables.cells.cell_types import without_dictionary
from cohorts.tables.files.opening import read_file, read_sheet
from tests.cohorts.tables.examples import listed, read
from tests.cohorts.tables.files.test_opening import workbook


def texts(data, *args, **options):
    sheet = read_sheet(data, *args, **options)
    return {name: sheet.column(name).cells().to_pylist() for name in sheet.cells.column_names}


def parquet(**columns):
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def test_columns_that_share_a_name_are_left_out_unless_they_are_copies():
    data = "id,Complete?,age,complete?,id,outcome\n1,Yes,30,No,1,1\n2,No,40,No,2,0\n"
    table = read(data)
    assert list(table.values) == ["age"]
    assert '2 columns are named "Complete?"' in table.layout.notices[0]
    with pytest.raises(InputError, match="2 columns are named"):
        read(data, outcome="Complete?")


def test_an_unquoted_comma_in_every_row_is_not_taken_for_row_names():
    with pytest.raises(InputError, match="row 2: The header has 3 cells"):
        read("id,name,outcome\n1,Doe, Ann,1\n2,Roe, Bo,0\n")


def test_rows_that_a_client_wrapped_are_refused():
    with pytest.raises(InputError, match="wrapped"):
        read("id age\n-- ---\noutcome\n-------\n 1  30\n      1\n\n 2  40\n      0\n")


def test_the_sheet_with_the_named_columns_is_read_unless_another_is_chosen():
    data = workbook(Codes=[["code", "text"], *[["a", "b"]] * 9], Patients=[["ID", "y"], [1, 0]])
    assert read_sheet(data).name == "Codes"
    assert texts(data, having=["id", "y"]) == {"ID": ["1"], "y": ["0"]}
    assert read_sheet(data, "codes", having=["id"]).name == "Codes"
    with pytest.raises(InputError, match=r'no sheet named "Visits". It has "Codes", "Patients"'):
        read_sheet(data, "Visits")


@pytest.mark.parametrize(
    ("shown_as", "ids"),
    [
        ("0000000", ["0000001", "123456789"]),
        ("000\\-00\\-0000", ["000-00-0001", "123-45-6789"]),
        ('"MRN"000', ["MRN001", "MRN123456789"]),
        ("#,##0.00", ["1", "123456789"]),
    ],
)
def test_an_excel_id_is_read_as_its_format_shows_it(shown_as, ids):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet()
        sheet.write_column("C3", ["id", 1, 123456789], book.add_format({"num_format": shown_as}))
        sheet.write_column("B3", ["visits", 2, 3])
    assert texts(file.getvalue()) == {"visits": ["2", "3"], "id": ids}


def test_parquets_types_read_as_a_csv_of_them_would():
    def exact(*cells):
        return pa.array([cell and Decimal(cell) for cell in cells], pa.decimal128(38, 10))

    data = parquet(
        id=exact("0", "12345678901234567890", "100"),
        dose=exact("0.0000000001", "2.50", None),
        uuid=pa.array([UUID(int=1).bytes, None, None], pa.uuid()),
        name=[b"Ann", b"B\0o", None],
        photo=[b"\xff\xd8", None, None],
        codes=[[1], [], None],
    )
    assert texts(data) == {
        "id": ["0", "12345678901234567890", "100"],
        "dose": ["1e-10", "2.5", ""],
        "uuid": [str(UUID(int=1)), "", ""],
        "name": ["Ann", "B o", ""],
    }
    assert list(read_sheet(data).left_out) == ["photo", "codes"]


def test_a_cell_past_the_limit_in_parquet_is_refused_by_row():
    with pytest.raises(InputError, match='column "note", row 3: A cell is longer'):
        read_sheet(parquet(id=[1, 2, 3], note=["a", "a", "b" * 5_000_000]))


@pytest.mark.parametrize("write", [pyreadstat.write_dta, pyreadstat.write_sav])
def test_codes_are_read_as_their_labels_and_measures_as_numbers(write, tmp_path):
    cells = {"id": [1, 2, 3], "outcome": [1, 2, 2], "payer": [1, 2, 7], "age": [30, 999, 41]}
    labels = {
        "outcome": {1: "Yes", 2: "No"},
        "payer": {1: "Medicaid", 2: "Private"},
        "age": {999: "Unknown"},
    }
    write(pd.DataFrame(cells), tmp_path / "file", variable_value_labels=labels)
    table = read(data := (tmp_path / "file").read_bytes(), keep=("payer",))
    assert (table.ids, table.keys["outcome"].tolist()) == (["1", "2", "3"], [1, 0, 0])
    assert listed(table.values["payer"]) == ["Medicaid", "Private", "7"]
    assert listed(table.values["age"]) == [30, None, 41]
    with pytest.raises(InputError, match="damaged"):
        read(data[: len(data) // 2])


def test_a_sas_transport_file_that_is_cut_short_is_refused(tmp_path):
    pyreadstat.write_xport(pd.DataFrame({"id": range(50), "age": 30}), tmp_path / "file")
    with pytest.raises(InputError, match="cut short"):
        read_sheet((tmp_path / "file").read_bytes()[:-100])


def test_a_long_text_among_short_ones_is_spelled_out_whole():
    cells = ["x" * 90_000, None, *["a"] * 5000]
    spelled = without_dictionary(pa.chunked_array([pa.array(cells).dictionary_encode()]))
    assert spelled.to_pylist() == cells


def test_a_packages_own_missing_values_are_blank(tmp_path):
    stata, spss = tmp_path / "stata", tmp_path / "spss"
    pyreadstat.write_dta(
        pd.DataFrame({"a": [1, "b"], "b": 1}), stata, missing_user_values={"a": ["b"]}
    )
    pyreadstat.write_sav(pd.DataFrame({"a": [1, 99], "b": 1}), spss, missing_ranges={"a": [99]})
    assert texts(stata.read_bytes())["a"] == texts(spss.read_bytes())["a"] == ["1", ""]


@pytest.mark.parametrize("ending", ["csv", "snappy.parquet"])
def test_a_folder_of_parts_is_one_table_with_its_partition_as_a_column(ending, tmp_path):
    for year, ids in {2020: [1, 2], 2021: [1], 2022: []}.items():
        (folder := tmp_path / "table" / f"year={year}").mkdir(parents=True)
        frame = pd.DataFrame({"id": ids, "age": 30})
        save = frame.to_csv if ending == "csv" else frame.to_parquet
        save(folder / f"part-00000-9f3a.c000.{ending}", index=False)
        (folder / ".part-00000.crc").write_bytes(b"crc\0")
    (tmp_path / "table" / "_SUCCESS").touch()
    shutil.make_archive(tmp_path / "table", "zip", tmp_path, "table")
    expected = {"id": ["1", "2", "1"], "age": ["30"] * 3, "year": ["2020", "2020", "2021"]}
    assert texts(read_file(tmp_path / "table")) == expected
    assert texts(read_file(tmp_path / "table.zip")) == expected


def test_a_folder_of_different_tables_is_refused(tmp_path):
    for name in ("person.csv", "death.csv"):
        (tmp_path / name).write_text("person_id,year\n1,2020\n")
    with pytest.raises(InputError, match="other records have their own import"):
        read_file(tmp_path)


def test_parts_may_be_gzipped_and_differ_in_type(tmp_path):
    (tmp_path / "part-0.parquet").write_bytes(parquet(id=[1], age=[30]))
    (tmp_path / "part-1.csv.gz").write_bytes(gzip.compress(b"id,age\n02,40.5\n"))
    assert texts(read_file(tmp_path)) == {"id": ["1", "02"], "age": ["30", "40.5"]}


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        (["id,age\n1,30\n", "2,40\n3,50\n"], "Export each part with a header"),
        (["id,age\n", "id,age\n"], "column names but no rows"),
    ],
)
def test_parts_without_headers_or_rows_are_refused(parts, cause, tmp_path):
    for at, text in enumerate(parts):
        (tmp_path / f"part-{at}.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_sheet(read_file(tmp_path))
