"""Write an OMOP extract of any size as CSV, a piece at a time: FOLDER PERSONS."""

import sys
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.csv

from cohorts.synthetic.drawing import draw_records

PERSONS_PER_PIECE = 100_000
APART = {"person_id": PERSONS_PER_PIECE, "visit_occurrence_id": 100 * PERSONS_PER_PIECE}


def write_pieces(folder: Path, persons: int) -> None:
    folder.mkdir(parents=True)
    for piece, before in enumerate(range(0, persons, PERSONS_PER_PIECE)):
        for name, table in draw_records(min(PERSONS_PER_PIECE, persons - before), piece).items():
            if piece and "person_id" not in table.column_names:
                continue
            for column in APART.keys() & table.column_names:
                ids = pc.add(table[column], piece * APART[column])
                table = table.set_column(table.column_names.index(column), column, ids)
            options = pyarrow.csv.WriteOptions(include_header=not piece)
            with (folder / f"{name}.csv").open("ab") as file:
                pyarrow.csv.write_csv(table, file, options)


if __name__ == "__main__":
    write_pieces(Path(sys.argv[1]), int(sys.argv[2]))
