"""Extracts as sites really export them."""

import gzip
import os
import shutil
import subprocess
import sys
import zipfile
from functools import cache

import pandas as pd
import pytest

from asthma_portal.errors import InputError
from cohorts.extracts import members
from tests.cohorts.omop.extracts import ED, Extract, built, rows_of

NEGATIVE, LARGE, ROUND = -9_223_372_036_854_775_001, 2**53 + 1, 1_200_000


def example():
    extract = Extract()
    for person in (NEGATIVE, LARGE, LARGE - 1, ROUND):
        chart = extract.with_asthma(person, "2020-01-31")
        chart.drug("2020-03-04", "Albuterol inhaler, 90 µg", quantity=1.5)
    chart.visit("2021-02-03", ED, "J45.901")
    return extract


@cache
def clean_rows():
    return rows_of(example().build())


def dated(frame, spell):
    names = frame.filter(like="_date")
    return frame.assign(**{name: spell(pd.to_datetime(frame[name]).dt) for name in names})


def saved(change=lambda frame: frame, name="{}.csv", top="", **options):
    def save(table, frame, folder):
        text = top + change(frame).to_csv(index=False, **options)
        (folder / name.format(table)).write_bytes(text.encode(options.get("encoding", "utf-8")))

    return save


def in_capitals(table, frame, folder):
    frame.rename(columns=str.upper).to_csv(folder / f"{table.upper()}.CSV", index=False)


def as_parquet_parts(table, frame, folder):
    (folder / table).mkdir()
    frame = dated(frame.infer_objects(), lambda days: days.tz_localize(None))
    frame[:2].to_parquet(folder / table / "part-0.parquet")
    frame[2:].to_parquet(folder / table / "part-1.parquet")


def gzipped(table, frame, folder):
    (folder / f"cdm.{table}.csv.gz").write_bytes(gzip.compress(frame.to_csv(index=False).encode()))


SPELLINGS = {
    "upper-case names": in_capitals,
    "Parquet in parts": as_parquet_parts,
    "gzip": gzipped,
    "compact dates": saved(lambda frame: dated(frame, lambda days: days.strftime("%Y%m%d"))),
    "US dates": saved(lambda frame: dated(frame, lambda days: days.strftime("%m/%d/%Y 0:00"))),
    "day-first dates": saved(lambda frame: dated(frame, lambda days: days.strftime("%d/%m/%Y"))),
    "from R": saved(lambda frame: frame.replace(ROUND, "1.2e+06"), na_rep="NA"),
    "padded": saved(lambda frame: frame.map(lambda cell: f" {cell}\t")),
    "semicolons": saved(lambda frame: frame.replace(1.5, "1,5"), sep=";", encoding="cp1252"),
    "UTF-16 with tabs": saved(name="{}.txt", sep="\t", encoding="utf-16", lineterminator="\r\n"),
    "a title": saved(top="Exported for the asthma program\n\n"),
}


@pytest.mark.parametrize("save", SPELLINGS.values(), ids=SPELLINGS)
def test_an_export_gives_the_same_cohort_as_the_clean_one(save, tmp_path):
    for table, frame in example().frames().items():
        save(table, frame, tmp_path)
    pd.testing.assert_frame_equal(rows_of(built(tmp_path)), clean_rows())


def test_64_bit_ids_are_kept_as_they_are():
    assert set(clean_rows().index.levels[0]) == set(map(str, [NEGATIVE, LARGE, LARGE - 1, ROUND]))


def test_a_zip_may_hold_folders_other_files_and_empty_tables(tmp_path):
    folder = example().write(tmp_path / "cdm")
    (folder / "._person.csv").write_bytes(b"\0\5")
    (folder / "notes.txt").write_text("Exported in May")
    (folder / "death.csv").write_text('""\n')
    (folder / "measurement.csv").write_text("person_id,measurement_concept_id,measurement_date\n")
    archive = shutil.make_archive(tmp_path / "extract", "zip", tmp_path, "cdm")
    pd.testing.assert_frame_equal(rows_of(built(tmp_path / archive)), clean_rows())


@pytest.mark.parametrize(
    ("table", "old", "new", "cause"),
    [
        ("visit_occurrence", "2021-02-03", "2021-02-30", 'visit_start_date", row 6: "2021-'),
        ("person", str(LARGE), "9.0072E+15", 'person_id", row 3.* spreadsheet has rounded'),
        ("person", f"{ROUND},1980", f"{ROUND},1980,extra", "row 5: The header has 2 cells"),
        ("person", f"{ROUND},1980", f"{LARGE},1990", f'different rows for person "{LARGE}"'),
        ("drug_exposure", ",1.5,", ",two,", 'quantity", row 2: "two" is not a number'),
        ("drug_exposure", ",1.5,", ",1_0,", 'quantity", row 2: "1_0" is not a number'),
        ("visit_occurrence", "visit_concept_id", "kind", "lacks columns.*: visit_concept_id"),
    ],
)
def test_a_fault_is_named_by_its_place(table, old, new, cause, tmp_path):
    path = example().write(tmp_path) / f"{table}.csv"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        built(tmp_path)


def test_dates_that_could_be_read_either_way_need_their_order(tmp_path):
    extract = Extract()
    extract.with_asthma(1, "03/04/2020")
    with pytest.raises(InputError, match="month or the day first"):
        extract.build()
    rows = rows_of(extract.build(date_order="day-first"))
    assert rows["days_since_outpatient_visit"].tolist() == [272]


def test_a_missing_table_and_a_second_copy_of_one_are_named(tmp_path):
    (example().write(tmp_path) / "person.tsv").write_text("person_id\n1\n")
    with pytest.raises(InputError, match=r"person\.csv and person\.tsv are both the person table"):
        built(tmp_path)
    (tmp_path / "visit_occurrence.csv").unlink()
    with pytest.raises(InputError, match="no visit_occurrence table"):
        built(tmp_path)


def test_rows_that_belong_to_no_one_are_counted():
    extract = example()
    extract.tables["person"].pop()
    assert any(
        "In visit_occurrence, 2 of 5 rows" in each for each in extract.build().report.notices
    )


def test_a_zip_past_the_unpacked_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(members, "UNPACKED_MB", 1)
    with zipfile.ZipFile(tmp_path / "large.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for table in ("person", "visit_occurrence", "condition_occurrence"):
            archive.writestr(f"{table}.csv", "0\n" * 200_000)
    with pytest.raises(InputError, match="past the limit of 1 MB when unpacked"):
        built(tmp_path / "large.zip")


def test_a_spark_folder_is_one_table_and_its_partition_a_column(tmp_path):
    for table, frame in example().frames().items():
        for person, rows in frame.groupby("person_id"):
            (folder := tmp_path / f"{table}.csv" / f"person_id={person}").mkdir(parents=True)
            rows.drop(columns="person_id").to_csv(folder / "part-00000-9f.c000.csv", index=False)
            (folder / ".part-00000-9f.c000.csv.crc").write_bytes(b"crc" * 9)
        (tmp_path / f"{table}.csv" / "_SUCCESS").touch()
    shutil.copytree(folder, folder.parent / "_temporary" / table)
    pd.testing.assert_frame_equal(rows_of(built(tmp_path)), clean_rows())
    (log := folder.parent / "_delta_log").mkdir()
    (log / "00000000000000000001.json").write_text("{}")
    with pytest.raises(InputError, match="Delta table that has been changed"):
        built(tmp_path)


def test_days_counted_from_1960_are_not_taken_for_a_spreadsheets(tmp_path):
    def counted_from(start):
        return saved(lambda frame: dated(frame, lambda days: (days.normalize() - start).dt.days))

    for table, frame in example().frames().items():
        counted_from(pd.Timestamp("1899-12-30"))(table, frame, tmp_path)
    pd.testing.assert_frame_equal(rows_of(built(tmp_path)), clean_rows())
    for table, frame in example().frames().items():
        counted_from(pd.Timestamp("1960-01-01"))(table, frame, tmp_path)
    with pytest.raises(InputError, match='row 2: "21945" is a count of days'):
        built(tmp_path)


def test_the_machines_time_zone_moves_no_day(tmp_path):
    for table, frame in example().frames().items():
        zoned = dated(frame.infer_objects(), lambda days: days.tz_localize("UTC"))
        zoned.to_parquet(tmp_path / f"{table}.parquet")
    code = (
        "import pathlib, sys; from tests.cohorts.omop.extracts import built, rows_of;"
        "print(rows_of(built(pathlib.Path(sys.argv[1]))).to_csv(), end='')"
    )
    zone = os.environ | {"TZ": "America/Denver"}
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path], env=zone, text=True)
    assert printed == clean_rows().to_csv()
