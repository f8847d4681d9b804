"""What pages and files both hold knowledge to, so that whatever is exported can be imported."""

import math
import re
from collections.abc import Sequence

from asthma_portal.errors import InputError

MAX_FILE_BYTES = 2_000_000
MAX_RANGES = 1_000
MAX_INTERVENTIONS = 1_000
MAX_BLOCKS = 1_000
MAX_RULE_ITEMS = 10
MAX_CUT_POINTS = 12
NAME_LENGTH = 200
TEXT_LENGTH = 1_000


def check_phrasing(phrasing: str) -> None:
    if phrasing and re.findall(r"\{[^{}]*\}", phrasing) != ["{value}"]:
        raise InputError("A phrasing needs {value} once, where the range or category goes.")


def check_cut_points(cuts: Sequence[float]) -> None:
    if len(cuts) > MAX_CUT_POINTS:
        raise InputError(f"A feature may have at most {MAX_CUT_POINTS} cut points.")
    if not all(map(math.isfinite, cuts)):
        raise InputError("A cut point must be a finite number.")
