"""One file gives the same cells, or the same fault, as a table and as part of an extract."""

import random
from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from asthma_portal.errors import InputError
from asthma_portal.progress import silent
from cohorts.extracts import file_views
from cohorts.extracts.finding import File
from cohorts.extracts.loading import read_tables
from cohorts.omop.tables import LAYOUT
from cohorts.records.database import scratch_database
from cohorts.tables.cells.numbers import read_numbers
from cohorts.tables.cells.problems import refuse
from cohorts.tables.files.opening import read_sheet
from cohorts.tables.reading.periods import read_periods
from tests.cohorts.tables.exports import EXPORTS, separated

NAMES = [
    "person_id",
    "drug_concept_id",
    "drug_exposure_start_date",
    "drug_source_value",
    "quantity",
]
_, _, DAY, CODE, QUANTITY = NAMES
DAYS = [date(2020, 1, 31), date(2020, 3, 4), date(2021, 12, 1)]
CODES, QUANTITIES = ["Niño 90 µg", "", "None"], [1.5, 1234, None]


def rows(days=DAYS, codes=CODES, quantities=("1.5", "1234", "")):
    cells = zip("123", "000", map(str, days), codes, quantities, strict=True)
    return [NAMES, *map(list, cells)]


def loaded(data, table, columns):
    with scratch_database() as (db, scratch):
        (path := scratch / table).write_bytes(data)
        read_tables(db, LAYOUT, {table: [File("file", path, {})]}, None, silent)
        return db.sql(f"SELECT {columns} FROM {table}").fetchall()


def as_extract(data):
    return loaded(data, "drug_exposure", "day, code, value")


def as_table(data):
    sheet = read_sheet(data, having=["person_id"])
    day, code, quantity = (sheet.column(sheet.names.find(name)) for name in NAMES[2:])
    read = read_periods(day, None, None)
    refuse(read.problems)
    days = [read.periods[at].end for at in read.positions]
    numbers = [None if pd.isna(each) else each for each in read_numbers(quantity).by_row()]
    return list(zip(days, code.cells().to_pylist(), numbers, strict=True))


def both(data):
    data = data.encode() if isinstance(data, str) else data
    cells = as_extract(data)
    assert cells == as_table(data)
    return [list(column) for column in zip(*cells, strict=True)]


@pytest.mark.parametrize("export", EXPORTS.values(), ids=EXPORTS)
def test_each_tools_output_gives_the_same_rows(export):
    assert both(export(rows())) == [DAYS, CODES, QUANTITIES]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("export", ["clean", "sqlcmd aligned"])
def test_each_encoding(encoding, export):
    assert both(EXPORTS[export](rows()).encode(encoding)) == [DAYS, CODES, QUANTITIES]


@pytest.mark.parametrize("late", ["two files joined", "LF, then CRLF", "a footer alone"])
def test_an_oddity_far_below_the_top_is_read_too(late, monkeypatch):
    monkeypatch.setattr(file_views, "TOP_BYTES", 4000)
    top = separated([NAMES, *[["1", "0", "2020-01-01", "a", "1"]] * 300])
    found = both((top + EXPORTS[late](rows())).encode("cp1252"))
    assert [column[300:] for column in found] == [DAYS, CODES, QUANTITIES]


@pytest.mark.parametrize(
    "spelling",
    [
        *("%d-%b-%y", "%d-%b-%y 12.00.00.000000000 AM", "%d-%b-%Y 11.30.00.000 PM -07:00"),
        *("%d%b%Y:00:00:00", "%d%b%y:00:00:00", "%d%b%Y", "%b %e %Y 12:00AM", "%Y%m%d"),
        *("%m/%d/%Y 0:00", "%d/%m/%y", "%d.%m.%Y", "%Y-%m-%dT23:30:00-07:00", "%Y/%m/%d"),
    ],
)
def test_each_spelling_of_a_day(spelling):
    assert both(separated(rows([f"{day:{spelling}}".upper() for day in DAYS])))[0] == DAYS


@pytest.mark.parametrize(
    ("separator", "cells"),
    [
        (",", ["1.5", "1,234", "NA"]),
        (",", ["$1.50", "1.234e3", ".A"]),
        (";", ["1,5", "1.234", "-"]),
        ("\t", ["1,5", "1 234", "Inf"]),
    ],
)
def test_each_spelling_of_a_number(separator, cells):
    assert both(separated(rows(quantities=cells), separator))[2] == QUANTITIES


def test_quotes_escaped_by_a_backslash():
    text = separated(rows(codes=['a "b", c', "d\\", "e"])).replace('""', '\\"')
    assert both(text)[1] == ['a "b", c', "d\\", "e"]


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin", "America/Denver", "+09:00"])
@pytest.mark.parametrize("hour", [0, 23])
def test_parquet_times_keep_the_day_of_their_own_zone(zone, hour, tmp_path):
    local = ZoneInfo("Asia/Tokyo" if zone == "+09:00" else zone)
    times = [datetime(day.year, day.month, day.day, hour, tzinfo=local) for day in DAYS]
    exact = pa.decimal128(38, 10)
    cells = [
        pa.array(map(Decimal, "123"), exact),
        pa.array(map(Decimal, "000"), exact),
        pa.array(times, pa.timestamp("us", zone)),
        pa.array(["Niño\0" + "90 µg", None, "None"]),
        pa.array([Decimal("1.5"), Decimal(1234), None], exact),
    ]
    pq.write_table(pa.table(cells, NAMES), tmp_path / "file")
    assert both((tmp_path / "file").read_bytes()) == [DAYS, CODES, QUANTITIES]


def test_sparks_int96_times_reach_the_year_9999(tmp_path):
    times = pa.array([datetime(2020, 1, 31), datetime(9999, 12, 31)], pa.timestamp("ms"))
    cells = pa.table([[1, 2], [0, 0], times, ["a", "b"], [1, 2]], NAMES)
    pq.write_table(cells, tmp_path / "f", use_deprecated_int96_timestamps=True, store_schema=False)
    data = (tmp_path / "f").read_bytes()
    assert as_extract(data)[1][0] == date(9999, 12, 31)
    assert read_sheet(data).column(DAY).cells()[1].as_py().startswith("9999-12-31")


@pytest.mark.parametrize(
    "write", [pyreadstat.write_dta, pyreadstat.write_sav, pyreadstat.write_xport]
)
def test_files_of_statistical_packages(write, tmp_path):
    cells = [[1, 2, 3], [0, 0, 0], DAYS, CODES, QUANTITIES]
    write(pd.DataFrame(dict(zip(NAMES, cells, strict=True))), tmp_path / "file")
    assert both((tmp_path / "file").read_bytes()) == [DAYS, CODES, QUANTITIES]


@pytest.mark.parametrize("read", [as_table, as_extract])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (separated(rows()) + "4,0,2020-01-01,a,1,extra\n", "row 5: The header has 5 cells"),
        (separated(rows()) + "4,0\n", "row 5: .* this row has 2"),
        (separated(rows()) + '4,0,2020-01-01,"a,1\n5,0,2020-01-01,a,1\n', "row 5: A quotation"),
        (separated(rows(quantities=["1", "l2", "3"])), 'row 3: "l2" is not a number'),
        (separated(rows(quantities=["1", "1.234", "3"]), ";"), "row 3: .*thousands or decimals"),
        (separated(rows(quantities=["1", "1\0" + "2", "3"])), 'row 3: "1 2" is not a number'),
        (separated(rows(["03/04/2020"] * 3)), "month or the day first"),
        (separated(rows(codes=["a", "b" * 110_000, "c"])), "row 3: .*longer than 100,000"),
        (separated(rows(codes=["a", "b" * 5_000_000, "c"])), "row 3: .*longer than 100,000"),
    ],
    ids=["long", "short", "quote", "stray", "mark", "NUL", "order", "110 kB", "5 MB"],
)
def test_a_fault_is_named_alike(read, data, cause):
    with pytest.raises(InputError, match=cause):
        read(data.encode())


@pytest.mark.parametrize("seed", range(10))
def test_duckdb_loses_no_row_that_the_csv_module_reads(seed):
    rng = random.Random(seed)
    codes = ["a", "x,y", 'say "hi"', "#5", "two\nlines", "'", " padded "]
    body = [["1", "0", "2020-01-31", rng.choice(codes), str(at)] for at in range(20)]
    ends = rng.sample(["\n", "\r\n", "\r", "\n\n"], 2)
    lines = [separated([row])[:-1] for row in [*[["Title"]] * (seed % 2), NAMES, *body]]
    found = both("".join(line + rng.choices(ends, [9, 1])[0] for line in lines))
    assert found[1:] == [[row[3].strip() for row in body], list(range(20))]


def test_an_open_end_with_a_year_of_two_digits_is_in_the_future():
    names = ["person_id", "payer_plan_period_start_date", "payer_plan_period_end_date"]
    data = separated([names, [1, "01-JAN-20", "31-DEC-99"], [2, "01-JAN-65", "31-DEC-99"]])
    assert loaded(data.encode(), "payer_plan_period", "year(day), year(ended)") == [
        (2020, 2099),
        (1965, 1999),
    ]
