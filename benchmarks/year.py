"""What a site feels after a year: stored data, a long record, the audit log and large files.

Each part also runs alone, as in `./run benchmark year.growth`.
"""

from collections.abc import Iterator

from asthma_portal.process import installation
from benchmarks.drivers.services import in_new_installation
from benchmarks.figures import Figure


def measure() -> Iterator[Figure]:
    # Growth weighs the whole installation, so it comes first.
    for part in (growth, records, audit, files):
        yield from part()


def growth() -> Iterator[Figure]:
    installation.prepare()
    from benchmarks.year_rows.growth import growth_rows

    return growth_rows()


def records() -> Iterator[Figure]:
    installation.prepare()
    from benchmarks.year_rows.records import record_rows

    return record_rows()


def files() -> Iterator[Figure]:
    return iter(in_new_installation(_file_rows))


def _file_rows() -> list[Figure]:
    from benchmarks.year_rows.files import file_rows

    return list(file_rows())


def audit() -> Iterator[Figure]:
    installation.prepare()
    from benchmarks.year_rows.audit import audit_rows

    return audit_rows()
