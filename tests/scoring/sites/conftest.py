import pytest

from benchmarks.known_causes import site_table
from scoring.sites.export import Order, make_bundle


@pytest.fixture(scope="session")
def bundle():
    return make_bundle(site_table(4_000, seed=101), Order(site="North")).bundle
