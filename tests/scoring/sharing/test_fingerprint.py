import pandas as pd
import pytest

from benchmarks.inputs.known_causes import COLUMNS, site_frame
from cohorts.tables import from_frame
from scoring.sharing.export import BundleOrder, make_bundle
from scoring.sharing.fingerprint import shares_patients

OWN, OTHER = (site_frame(2_000, seed).assign(id=range(2_000)) for seed in (1, 2))


def bundle_of(frame):
    return make_bundle(from_frame(frame, COLUMNS), BundleOrder(site="Here"), key="secret").bundle


def known(bundle, frame, key="secret"):
    return shares_patients(bundle, from_frame(frame, COLUMNS), key)


@pytest.fixture(scope="module")
def own():
    return bundle_of(OWN)


@pytest.mark.parametrize(
    "offered",
    [
        OWN.sample(frac=1, random_state=0),
        OWN[:400],
        pd.concat([OWN[:1_000], OTHER[1_000:]]),
        OWN.drop(columns="measure_0"),
        OWN.assign(id=[f"new-{number}" for number in OWN["id"]]),
    ],
    ids=["shuffled", "a part", "half shared", "other columns", "other IDs"],
)
def test_the_same_patients_are_known_again(own, offered):
    assert known(own, offered)


def test_strangers_with_the_same_ids_are_not_taken_for_them(own):
    def by_outcome(frame):
        return frame.sort_values("outcome", ascending=False).assign(id=range(2_000))

    assert not known(own, OTHER)
    assert not known(own, pd.concat([OWN[:100], OTHER[100:]]))
    assert not known(bundle_of(by_outcome(OWN)), by_outcome(OTHER))
    assert not known(bundle_of(OWN[["id", "outcome", "payer", "language"]]), OTHER)


def test_under_another_key_only_the_very_same_rows_are_known(own):
    assert known(own, OWN[::-1], key="another")
    assert not known(own, OWN[1:], key="another")
