"""Where an extract meets its reader, and the condition whose cohort is built from it."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from asthma_portal.progress import Progress, silent
from cohorts.omop.reader import read_omop
from cohorts.records.asthma import ASTHMA
from cohorts.records.building.cohort import Built, build_cohort
from cohorts.records.options import BuildOptions


def build_from_extract(
    source: Path | bytes,
    options: BuildOptions,
    progress: Progress = silent,
    *,
    with_records: bool = True,
    for_worklist: bool = False,
    known_ids: Collection[str] = (),
) -> Built:
    """`build_cohort` for a folder, a zip, or the bytes of a zip."""
    reader = partial(read_omop, source)
    return build_cohort(
        reader,
        ASTHMA,
        options,
        progress,
        with_records=with_records,
        for_worklist=for_worklist,
        known_ids=known_ids,
    )
