import json
import random

import numpy as np
import pytest

from asthma_portal.errors import InputError
from benchmarks.inputs.known_causes import site_table
from scoring.report.bundle import contents
from scoring.risk.borrowed_model import SourceModel
from scoring.sharing.bundle import BUNDLE, read_bundle

TREE = ("model", "forest", "trees", 0)


def changed(bundle, path, value):
    saved = json.loads(BUNDLE.to_json(bundle))
    del saved["content"]["model"]["forest"]["trees"][2:]
    part = saved["content"]
    for step in path[:-1]:
        part = part[step]
    part[path[-1]] = value
    return json.dumps(saved).encode()


def paths(part, above=()):
    steps = part if isinstance(part, dict) else range(len(part)) if isinstance(part, list) else ()
    for step in steps:
        yield (*above, step)
        yield from paths(part[step], (*above, step))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_bundle_saved_again_keeps_its_checksum(bundle, encoding):
    backward = json.loads(BUNDLE.to_json(bundle), object_pairs_hook=lambda own: dict(own[::-1]))
    text = json.dumps(backward, indent=2)
    assert read_bundle(text.replace("\n", "\r\n").encode(encoding)).source == bundle.source


def test_a_bundle_that_is_not_utf_8_is_refused(bundle):
    with pytest.raises(InputError, match="it is not UTF-8"):
        read_bundle(BUNDLE.to_json(bundle).decode().encode("utf-16"))


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ((*TREE, "left_children", 0), 99_999, "impossible links"),
        ((*TREE, "left_children", 0), 0, "impossible links"),
        ((*TREE, "split_indices", 0), 99_999, "impossible features"),
        ((*TREE, "split_conditions", -1), 1e30, "impossible values"),
        ((*TREE, "sum_hessian", -1), 0, "impossible values"),
        (("model", "calibration", "slope"), -1, "impossible values"),
        (("model", "forest", "encoding", "names", 0), "other", "disagree"),
        (("features", 0, "definition", "kind"), "category", "disagree"),
        (("features", 0, "importance"), 2, "importance"),
        (("site",), " ", "no plain name"),
        (("outcome",), "\x1b[2J", "control characters"),
    ],
)
def test_a_damaged_bundle_is_refused(bundle, path, value, message):
    with pytest.raises(InputError, match=message):
        read_bundle(changed(bundle, path, value))


@pytest.mark.parametrize("data", [b"", b"id,age\n1,2", b"\xff\xfe\x00", b"[" * 99_999, b"{}"])
def test_another_kind_of_file_is_refused(data):
    with pytest.raises(InputError, match="not a readable site bundle"):
        read_bundle(data)


def test_a_cut_or_huge_file_is_refused(bundle):
    with pytest.raises(InputError, match="truncated"):
        read_bundle(BUNDLE.to_json(bundle)[:-10])
    with pytest.raises(InputError, match="limit of 20 MB"):
        read_bundle(b" " * 20_000_001)


def test_any_one_changed_value_is_refused_or_harmless(bundle):
    small = read_bundle(changed(bundle, ("site",), "Small"))
    every = list(paths(json.loads(BUNDLE.to_json(small))["content"]))
    values, rng, accepted = site_table(200, seed=0).values, random.Random(0), 0
    for _ in range(400):
        value = rng.choice([-1, 0, 1, 3, 2**31, 2**70, 1e38, -1e300, "", "x", None, [], {}])
        try:
            read = read_bundle(changed(small, rng.choice(every), value))
        except InputError:
            continue
        accepted += 1
        link = SourceModel(read.model, {name: name for name in read.model.forest.encoding.names})
        assert np.isfinite(link.log_odds(values)).all()
        assert np.isfinite(link.contributions(values)).all(axis=None)
        assert contents(read)
    assert 20 < accepted < 300
