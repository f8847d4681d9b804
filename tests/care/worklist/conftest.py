from dataclasses import replace
from functools import partial

import pytest

from care.models import Worklist
from curation.actions import edit_draft, publish
from rules.items import Item
from rules.knowledge import Check

CHECKS = (
    Check("Smokes", (Item("smoker", values=("yes",)),)),
    Check("Very high BMI", (Item("bmi", above=37),), urgent=True),
)


@pytest.fixture
def checked(worklist, clinician, run_jobs):
    """The live worklist, under a release with two checks. The urgent one has no effect on risk."""
    program = worklist.program
    edit_draft(
        program=program, change=partial(replace, checks=CHECKS), summary="Checks", by=clinician
    )
    publish(program=program, note="With checks.", by=clinician)
    run_jobs()
    return Worklist.objects.live(program)
