import pytest

from benchmarks.inputs.known_causes import site_table
from scoring.sharing.export import BundleOrder, make_bundle


@pytest.fixture(scope="session")
def bundle():
    return make_bundle(site_table(4_000, seed=101), BundleOrder(site="North"), key="secret").bundle
