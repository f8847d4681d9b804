"""The most useful thing to do next."""

from typing import NamedTuple

from django.urls import reverse

from asthma_portal.plurals import count_of
from curation.flagged_patients import action_gains
from curation.workbench import FeatureItems, Workbench


class Advice(NamedTuple):
    step: str
    why: str
    url: str


def advise(bench: Workbench, here: FeatureItems | None = None) -> Advice:
    """Pick the next step: undecided items, then patients with no action, feedback, publishing."""
    slug = bench.program.slug
    if feature := here if here and here.undecided else bench.next_undecided(0):
        why = f"{count_of(feature.undecided, 'range')} to decide"
        return Advice(
            "Review this feature" if feature is here else f"Review: {feature.label}",
            why,
            feature.url,
        )
    for name, gain in action_gains(bench.explainer, bench.flagged).most_common(1):
        feature, why = bench.feature_named[name], f"An action for {gain:,} or more who have none"
        return Advice(f"Add an intervention: {feature.label}", why, feature.url)
    if bench.open_feedback:
        why = f"{count_of(bench.open_feedback, 'reason')} questioned"
        return Advice("Read the feedback", why, reverse("curation:feedback", args=[slug]))
    if not bench.is_published:
        why = "Care managers do not see this draft yet"
        return Advice("Publish the draft", why, reverse("curation:publish", args=[slug]))
    return Advice("Nothing is waiting", f"The draft is the same as {bench.live}", "")
