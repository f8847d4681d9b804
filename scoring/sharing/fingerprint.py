"""How an installation knows its own patients in a bundle that holds no row or ID.

A sketch is a SimHash (Charikar 2002) under the installation's secret key: each token votes on each
bit, and the majority stands. Tokens that are in a sketch agree with it a little more often than
others, which adds up over many. Without the key, a sketch is random bits.
"""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from asthma_portal.arrays import IntArray
from asthma_portal.errors import InputError
from cohorts.features import category_key
from cohorts.patient_table import PatientTable, widened
from cohorts.tables.cells.names import Names
from scoring.sharing.bundle import SKETCH_BYTES, Bundle, Fingerprint

LEAST_OVERLAP = 0.25
STANDARD_ERRORS = 5
DISTINCT_ROWS = 0.9


def fingerprinted(bundle: Bundle, table: PatientTable, key: str) -> Bundle:
    """Add the fingerprint of the table that the bundle was made from."""
    features = bundle.feature_names
    ids, values = _sketch(key, _event_ids(table)[0]), _sketch(key, _event_values(table, features))
    return replace(bundle, fingerprint=Fingerprint(ids, values, _checksum(table, features)))


def require_other_patients(bundle: Bundle, table: PatientTable, key: str) -> None:
    """Refuses a source for patients that it is known to have learned from."""
    if shares_patients(bundle, table, key):
        raise InputError(
            f"The bundle from {bundle.site} was made from the same patients as this table, or "
            "from many of them. Its model has seen their outcomes, so the test figures would "
            "be too good. Use only other sites' bundles as sources."
        )


def shares_patients(bundle: Bundle, table: PatientTable, key: str) -> bool:
    if not (fingerprint := bundle.fingerprint):
        return False
    if _overlap(key, fingerprint.ids, bundle.events, *_event_ids(table)):
        return True
    names = Names(table.values.columns)
    features = [name for name in map(names.find, bundle.feature_names) if name]
    return len(features) == len(bundle.features) and (
        fingerprint.checksum == _checksum(table, features)
        or _overlap(key, fingerprint.values, bundle.events, _event_values(table, features))
    )


def _event_ids(table: PatientTable) -> tuple[set[str], set[str]]:
    """The patients with the outcome, and as controls the next patient after each.

    Two sites may both number their patients from 1. Controls then match as often as the others.
    """
    poor = table.keys[table.labelled].groupby("id", observed=True)["outcome"].max()
    poor = poor[sorted(poor.index, key=lambda name: (len(name), name))]
    has_outcome = poor.to_numpy(bool)
    return set(poor.index[has_outcome]), set(poor.index[np.roll(has_outcome, 1)])


def _event_values(table: PatientTable, features: Sequence[str]) -> set[str]:
    """The feature values of the rows with the outcome, as text.

    Empty if patients often have the same values, as strangers would then match too.
    """
    rows = table.values.loc[table.outcome, list(features)].to_numpy(object)
    texts = ("\t".join(map(_plain, row)) for row in rows)
    patients = Counter(
        text for _, text in set(zip(table.keys["id"][table.outcome], texts, strict=True))
    )
    return set(patients) if len(patients) >= DISTINCT_ROWS * patients.total() else set()


def _plain(value: str | float) -> str:
    return category_key(value) if isinstance(value, str) else f"{value:.6g}"


def _checksum(table: PatientTable, features: Sequence[str]) -> str:
    parts = [table.keys[["id", "outcome"]], widened(table.values[list(features)])]
    rows = pd.util.hash_pandas_object(pd.concat(parts, axis=1)[table.labelled], index=False)
    return hashlib.sha256(np.sort(rows).tobytes()).hexdigest()[:16]


def _votes(key: str, tokens: Iterable[str]) -> IntArray:
    """For each bit, the tokens in favor less those against."""
    votes = np.zeros(8 * SKETCH_BYTES, np.int32)
    for token in tokens:
        digest = hashlib.shake_256(f"sketch\0{key}\0{token}".encode()).digest(SKETCH_BYTES)
        votes += 2 * np.unpackbits(np.frombuffer(digest, np.uint8)).view(np.int8) - 1
    return votes


def _sketch(key: str, tokens: Collection[str]) -> str:
    # An odd number of votes has no ties, which would lean the bits one way and so show a count.
    voters = tokens if len(tokens) % 2 else [*tokens, "\0"]
    return np.packbits(_votes(key, voters) > 0).tobytes().hex()


def _overlap(
    key: str, sketch: str, size: int, tokens: Collection[str], controls: Collection[str] = ()
) -> bool:
    """Whether a large share of the smaller set is in both, and far more than chance would put."""
    signs = 2.0 * np.unpackbits(np.frombuffer(bytes.fromhex(sketch), np.uint8)) - 1
    # A member agrees with a bit more often than it disagrees, by 1 / scale.
    scale = np.sqrt(np.pi / 2 * max(size, 1))
    found, by_chance = (scale * signs * _votes(key, each) for each in (tokens, controls))
    excess, chance = found - by_chance, max(by_chance.mean(), 0)
    error = np.sqrt(excess.var() / len(signs) + 2 * chance + 1)
    room = min(size, len(tokens)) - chance
    return bool(excess.mean() >= max(LEAST_OVERLAP * room, STANDARD_ERRORS * error))
