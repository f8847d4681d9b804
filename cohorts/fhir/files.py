"""Which files of an export hold resources."""

import re

from cohorts.extracts.members import Member
from cohorts.tables.files.parts import is_bookkeeping

ENDING = re.compile(r"\.(ndjson|jsonl|json)(\.gz)?$", re.IGNORECASE)


def may_be_fhir(member: Member) -> bool:
    """Whether a file is JSON by its name. Only its content tells which resources it holds."""
    return bool(ENDING.search(member.name.name)) and not is_bookkeeping(member.name)
