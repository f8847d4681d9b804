"""Sex, race, ethnicity and "principal" as people type them. The lists are model-labelled."""

import re

from cohorts.tables.cells.answers import NO, YES, answer_key

NOT_HISPANIC = r"\b(non?|not)\W*(of\W+)?(hisp|latin).*"
NOT_TOLD = r"u|x|unk.*|other.*|.*(declin|refus|not (to|reported|stated)|unable|multi|two or).*|"
PATTERNS = {
    "sex": {"female": r"^(f|fem|female|w|woman|girl)$", "male": r"^(m|male|man|boy)$"},
    "race": {
        "White": r"(?<!non.)white|caucasian|^w$",
        "Black or African American": r"black|african.?american|^b$",
        "Asian": r"\basian|chinese|filipino|japanese|korean|vietnamese",
        "American Indian or Alaska Native": r"american.indian|alaska|native.american|^ai/?an$",
        "Native Hawaiian or other Pacific Islander": r"hawaiian|pacific.isl|samoan|^nho?pi$",
    },
    "ethnicity": {
        "non-Hispanic": rf"{NOT_HISPANIC}|^(n|no)$",
        "Hispanic": rf"^(?!.*{NOT_HISPANIC}).*(hisp|latin)|^(y|yes)$",
    },
}
PRINCIPAL = r"p|(principal|principle|primary|main|first)( (dx|diagnosis))?"
NOT_PRINCIPAL = r"s|\d+|(secondary|other|additional|admitting|admission)( (dx|diagnosis))?|"


def group_of(column: str, text: str) -> str | None:
    """The one group of `schema.GROUPS` that the text names. Two races are neither."""
    fits = [group for group, words in PATTERNS[column].items() if re.search(words, text.lower())]
    return fits[0] if len(fits) == 1 else None


def tells_nothing(text: str) -> bool:
    """Whether the text itself says that the group is another, or is not known."""
    return re.fullmatch(NOT_TOLD, text.lower()) is not None


def is_principal(text: str) -> bool | None:
    """Yes, a word for it, or a rank of 1. None for a text that says neither yes nor no."""
    key = answer_key(text)
    if key == YES or re.fullmatch(PRINCIPAL, key):
        return True
    return False if key == NO or re.fullmatch(NOT_PRINCIPAL, key) else None
