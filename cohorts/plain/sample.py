"""A synthetic zip that shows the form of the four files, and is large enough to analyze."""

import io
import zipfile
from functools import cache

from cohorts.synthetic.drawing import draw_records
from cohorts.synthetic.plain import plain_files

PERSONS = 2_000


@cache
def sample_zip() -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in plain_files(draw_records(PERSONS)).items():
            archive.writestr(name, text)
    return data.getvalue()
