"""Stata, SPSS and SAS files. Each package's own missing values are blank."""

import io
import re
from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyreadstat

from cohorts.tables.cells import limits
from cohorts.tables.cells.sheet import Sheet

Reader = Callable[..., Any]
READERS: dict[bytes, Reader] = {
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00": pyreadstat.read_dta,
    rb"\$FL[23]": pyreadstat.read_sav,
    rb"\x00{12}\xc2\xea\x81\x60": pyreadstat.read_sas7bdat,
    rb"HEADER RECORD\*{7}LIB": pyreadstat.read_xport,
}
DAMAGE = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeDecodeError, OverflowError)
XPORT_RECORD = 80
NO_ANSWER = re.compile(
    r"missing|unknown|refused|declined|no answer|n/?a|(don.?t|do not) know"
    r"|not (applicable|answered|asked|known|recorded|stated|done|measured)",
    re.IGNORECASE,
)


def reader_of(data: bytes) -> Reader | None:
    return next((read for start, read in READERS.items() if re.match(start, data)), None)


def read_statistical(data: bytes, read: Reader, *, labels: bool) -> Sheet:
    if read is pyreadstat.read_xport and len(data) % XPORT_RECORD:
        raise EOFError  # The format states no count of rows, so a cut would pass unnoticed.
    _, about = read(io.BytesIO(data), metadataonly=True)
    limits.check_shape(about.number_rows or 0, about.number_columns)
    # Some files do not state their rows, so one past the limit is the most that is read.
    most = min(limits.ROWS.most, limits.CELLS.most // max(about.number_columns, 1)) + 1
    frame, about = read(io.BytesIO(data), row_limit=most)
    words = about.variable_value_labels if labels else {}
    cells = [_labelled(pa.array(frame[name]), words.get(name, {})) for name in frame]
    return Sheet.of(pa.table(cells, names=list(frame)))


def _labelled(codes: pa.Array, labels: dict[Any, str]) -> pa.Array:
    """Codes become their labels if most have one. A measure only loses those like 99 = Unknown."""
    if not labels:
        return codes
    found = codes.drop_null().unique()
    values = found.to_pylist()
    answers = [each for each in values if not NO_ANSWER.fullmatch(labels.get(each, "").strip())]
    if 2 * sum(each in labels for each in answers) <= len(answers):
        return pc.if_else(pc.is_in(codes, pa.array(answers, codes.type)), codes, None)
    texts = found.cast(pa.string()).to_pylist()
    words = [labels.get(value) or text for value, text in zip(values, texts, strict=True)]
    return pa.array(words).take(pc.index_in(codes, found))
