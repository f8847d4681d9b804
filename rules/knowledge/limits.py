"""What pages and files both hold knowledge to, so that whatever is exported can be imported."""

import math
import re
from collections.abc import Sequence

from asthma_portal.errors import InputError
from rules.knowledge.knowledge import Knowledge

MAX_FILE_BYTES = 2_000_000
MAX_ITEMS_PER_FEATURE = 1_000
MAX_MARKS = 10_000
MAX_INTERVENTIONS = 1_000
MAX_BLOCKS = 1_000
MAX_CHECKS = 100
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


def check_size(knowledge: Knowledge) -> None:
    if len(knowledge.interventions) > MAX_INTERVENTIONS:
        raise InputError(f"The library may have at most {MAX_INTERVENTIONS:,} interventions.")
    if len(knowledge.blocked) > MAX_BLOCKS:
        raise InputError(f"At most {MAX_BLOCKS:,} rules can be blocked. Disallow a range instead.")
    if len(knowledge.checks) > MAX_CHECKS:
        raise InputError(f"A program may have at most {MAX_CHECKS} checks.")
    if len(knowledge.marks) > MAX_MARKS:
        raise InputError(f"A program may have marks on at most {MAX_MARKS:,} ranges.")
