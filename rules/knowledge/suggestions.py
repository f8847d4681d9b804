"""The marks that the data suggests."""

from rules.items import Binning
from rules.knowledge.value import Knowledge, Mark


def suggested_knowledge(binning: Binning) -> Knowledge:
    """The suggested marks as if all were accepted, for work that no clinician has reviewed."""
    return Knowledge(
        tuple(
            Mark(item, allowed=True)
            for item, counts in zip(binning.items, binning.counts, strict=True)
            if counts.rate > binning.base.rate and not binning.feature_named[item.feature].protected
        )
    )
