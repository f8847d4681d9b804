"""What a refresh says when its data was not mapped as the model's own was."""

from collections.abc import Iterator

from asthma_portal.plurals import count_of
from cohorts.models import Cohort
from cohorts.records.codes.mapping import CODES_NAMED, changed_codes


def about_mapping(learned_from: Cohort, new: Cohort) -> Iterator[str]:
    if not (learned_from.report and new.report):
        return
    if codes := changed_codes(learned_from.report.options.mapping, new.report.options.mapping):
        named = "; ".join(codes[:CODES_NAMED]) + ("; and others" if codes[CODES_NAMED:] else "")
        yield (
            f"This data and the model's differ in the mapping of {count_of(len(codes), 'code')}: "
            f"{named}. So features and risks can shift with no change in care. To bring them in "
            "line, publish an analysis of a cohort that was built with the present mapping."
        )
