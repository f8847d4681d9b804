"""All that a bundle holds, for the admin who sends it and the one who receives it."""

import numpy as np

from asthma_portal.plurals import count_of
from cohorts.features import Feature
from rules.sentences import describe_value
from scoring.report.blocks import Block, Figure, Headline, Headlines, Paragraph, Section, Table
from scoring.report.numbers import auc_range, auc_value, percent
from scoring.risk.encoding import LARGEST
from scoring.risk.forest import LEAF
from scoring.sharing.bundle import Bundle

FINGERPRINT = (
    "It also holds a fingerprint, by which the site that made it can tell if it is offered as a "
    "source for the same patients. No other site can look a patient up in it."
)


def contents(bundle: Bundle) -> list[Section]:
    headlines = [
        Headline(f"{bundle.rows:,}", "Rows learned from", "to the nearest ten"),
        Headline(f"{bundle.events:,}", "With the outcome", f"in “{bundle.outcome}”"),
        Headline(
            auc_value(bundle.auc),
            "AUC at its own site",
            f"cross-validated; 95% interval {auc_range(bundle.auc)}" if bundle.auc else "",
        ),
    ]
    blocks: list[Block] = [Headlines(headlines), Paragraph(_models(bundle)), _features(bundle)]
    blocks += [Paragraph(FINGERPRINT)] if bundle.fingerprint else []
    return [Section("contents", "What the bundle holds", blocks)]


def _models(bundle: Bundle) -> str:
    first = f"{bundle.site}'s model has {count_of(len(bundle.model.forest.trees), 'tree')}."
    second = "There is no second model."
    if bundle.second:
        trees = count_of(len(bundle.second.model.forest.trees), "tree")
        second = f"Its second model has {trees}, and is for {'; '.join(bundle.second.targets)}."
    weights = (tree.sum_hessian for model in bundle.models for tree in model.forest.trees)
    return (
        f"{first} {second} A leaf holds a score and its number of patients, to the nearest ten; "
        f"the smallest has {min(map(min, weights)):,.0f}. Checksum: {bundle.source.checksum[:12]}."
    )


def _features(bundle: Bundle) -> Figure:
    cuts = _cut_points(bundle)
    rows = [
        (
            _defined(each.definition),
            percent(each.importance),
            "top feature" if each.top else "another source's",
            _categories(bundle, each.definition) or _ranges(cuts[each.definition.name]),
        )
        for each in bundle.features
    ]
    return Figure(
        "Features",
        "These are all the names, categories and cut points in the file.",
        Table(("Feature", "Importance", "Role", "Values"), rows, words=(2, 3)),
    )


def _defined(feature: Feature) -> str:
    wording = feature.wording
    words = ", ".join(filter(None, (wording.label, wording.unit, wording.phrasing)))
    return f"{feature.name} ({words})" if words else feature.name


def _categories(bundle: Bundle, feature: Feature) -> str:
    vocabularies = (model.forest.encoding.vocabularies.get(feature.name) for model in bundle.models)
    names = sorted({name for each in vocabularies if each for name in each.common})
    return ", ".join(
        f"{name} ({describe_value(name, feature.wording, None)})"
        if feature.wording.values
        else name
        for name in names
    )


def _ranges(cuts: set[float]) -> str:
    digits = (np.format_float_positional(np.float32(cut), trim="-") for cut in sorted(cuts))
    return f"cut at {', '.join(digits)}" if cuts else "none"


def _cut_points(bundle: Bundle) -> dict[str, set[float]]:
    cuts: dict[str, set[float]] = {each.definition.name: set() for each in bundle.features}
    for model in bundle.models:
        names = model.forest.encoding.names
        for tree in model.forest.trees:
            for node, cut in enumerate(tree.split_conditions):
                is_cut = tree.left_children[node] != LEAF and not tree.split_type[node]
                if is_cut and abs(cut) < LARGEST:
                    cuts[names[tree.split_indices[node]]].add(cut)
    return cuts
