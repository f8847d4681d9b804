"""What one site sends to another. A bundle is foreign input, so all of it is checked on reading."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import msgspec

from asthma_portal.errors import InputError
from asthma_portal.formats import Format, Upgrade
from cohorts.features import Feature, Kind
from cohorts.tables.cells.limits import MB, Limit
from scoring.risk.encoding import MAX_CATEGORIES
from scoring.risk.forest import LEAF, Tree
from scoring.risk.plain_model import BoostedModel
from scoring.settings.analysis import SourceSite
from scoring.stats.auc import Estimate

BUNDLE_MB = Limit(20, "MB", "A site bundle is much smaller. Is this the right file?")
LEAST_PATIENTS = 20
LONGEST_NAME = 80
MOST_FEATURES = 1_000
MOST_TREES = 1_000
MOST_NODES = 127
MOST_LOG_ODDS = 100
SKETCH_BYTES = 1024
# As JSON spells them. A bundle's text is shown in terminals, which obey these.
CONTROL_CODE = re.compile(r"(?<!\\)(\\\\)*\\u00[01]|[\x7f-\x9f]")

Count = Annotated[int, msgspec.Meta(ge=0, le=10**9)]
Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]
Sketch = Annotated[str, msgspec.Meta(pattern=rf"\A[0-9a-f]{{{2 * SKETCH_BYTES}}}\Z")]


@dataclass(frozen=True)
class SharedFeature:
    """A feature of a bundled model.

    `importance` is in the bundled model. `top` is one of this site's own top features.
    """

    definition: Feature
    importance: Fraction
    top: bool


@dataclass(frozen=True)
class SecondModel:
    """A bundle's second model. `targets` are its subgroups, in words."""

    targets: tuple[str, ...]
    model: BoostedModel


@dataclass(frozen=True)
class Fingerprint:
    """Sketches by which a site knows its own patients again.

    Of the rows with the outcome, `ids` sketches the patients and `values` the features. So the
    patients are known again with other columns, or with other IDs. `checksum` is of all the
    labelled rows at once, and needs no key.
    """

    ids: Sketch
    values: Sketch
    checksum: Annotated[str, msgspec.Meta(max_length=16)]


@dataclass(frozen=True)
class Bundle:
    """A site's top features and a model. Counts are in tens; `auc` is cross-validated there.

    The first version had no `fingerprint`. UNSET is not encoded, so its checksums stay the same.
    """

    site: str
    outcome: str
    rows: Count
    events: Count
    auc: Estimate | None
    features: Annotated[tuple[SharedFeature, ...], msgspec.Meta(max_length=MOST_FEATURES)]
    model: BoostedModel
    second: SecondModel | None = None
    fingerprint: Fingerprint | msgspec.UnsetType = msgspec.UNSET

    def __post_init__(self) -> None:
        _require(is_site_name(self.site), "its site has no plain name")
        names = self.feature_names
        _require(0 < len(names) == len(set(names)), "it lists no feature, or one twice")
        auc = self.auc
        _require(not auc or 0 <= auc.low <= auc.value <= auc.high <= 1, "its AUC is impossible")
        for model in self.models:
            _check_model(model, {each.definition.name: each.definition for each in self.features})

    @property
    def models(self) -> list[BoostedModel]:
        return [self.model, self.second.model] if self.second else [self.model]

    @property
    def feature_names(self) -> list[str]:
        return [each.definition.name for each in self.features]

    @property
    def top_features(self) -> list[str]:
        return [each.definition.name for each in self.features if each.top]

    @cached_property
    def source(self) -> SourceSite:
        """How settings name this bundle. The checksum is of its content, however it was saved."""
        content = msgspec.json.encode(self, order="deterministic")
        return SourceSite(self.site, hashlib.sha256(content).hexdigest())


BUNDLE = Format("site bundle", Bundle, (Upgrade(),))


def read_bundle(data: bytes) -> Bundle:
    BUNDLE_MB.check(len(data) / MB)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("This is not a readable site bundle file: it is not UTF-8.") from None
    bundle = BUNDLE.from_json(text.encode())
    if CONTROL_CODE.search(BUNDLE.to_json(bundle).decode()):
        raise InputError("This is not a readable site bundle file: it holds control characters.")
    return bundle


def is_site_name(name: str) -> bool:
    return bool(name.strip()) and len(name) <= LONGEST_NAME and name.isprintable()


def _check_model(model: BoostedModel, features: dict[str, Feature]) -> None:
    """Refuse a model that could spoil or stall a risk. `Forest` checks what could crash XGBoost."""
    encoding, trees, calibration = model.forest.encoding, model.forest.trees, model.calibration
    categories = {name for name, each in features.items() if each.kind is Kind.CATEGORY}
    agrees = sorted(encoding.names) == sorted(features) and {*encoding.vocabularies} == categories
    _require(agrees, "its model and its list of features disagree")
    for vocabulary in encoding.vocabularies.values():
        _require(len(vocabulary.common) <= MAX_CATEGORIES, "a feature has too many categories")
        _require(not vocabulary.rare, "it holds rare categories")
    sizes = [len(tree.left_children) for tree in trees]
    _require(len(sizes) <= MOST_TREES and max(sizes) <= MOST_NODES, "its model is too large")
    sound = 0 < calibration.slope <= MOST_LOG_ODDS and abs(calibration.intercept) <= MOST_LOG_ODDS
    _require(sound and all(map(_is_sound, trees)), "its model has impossible values")


def _is_sound(tree: Tree) -> bool:
    """Whether its leaves are log odds, and each node weighs what its children do."""
    weight = tree.sum_hessian
    return all(
        abs(value) <= MOST_LOG_ODDS and 1 <= weight[node] <= 10**9
        if left == LEAF
        else weight[node] == weight[left] + weight[left + 1]
        for node, (left, value) in enumerate(
            zip(tree.left_children, tree.split_conditions, strict=True)
        )
    )


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
