"""Sex, race and ethnicity as people type them. The lists are model-labelled."""

import re
from collections.abc import Iterator

from duckdb import DuckDBPyConnection

from cohorts.tables.cells.problems import listed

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


def group_of(column: str, text: str) -> str | None:
    """The one group of `schema.GROUPS` that the text names. Two races are neither."""
    fits = [group for group, words in PATTERNS[column].items() if re.search(words, text.lower())]
    return fits[0] if len(fits) == 1 else None


def read_groups(db: DuckDBPyConnection, table: str) -> Iterator[str]:
    """Writes each person's groups over the table's own words, and names any words that fit none."""
    for column in PATTERNS:
        meant = {text: group_of(column, text) for text in texts_in(db, table, column)}
        db.execute(
            f"UPDATE {table} SET {column} = MAP(?::TEXT[], ?::TEXT[])[{column}]",
            [list(meant), list(meant.values())],
        )
        told = (text for text in meant if not re.fullmatch(NOT_TOLD, text.lower()))
        if unknown := [text for text in told if not meant[text]]:
            yield f"In {table}, {column} counts as unknown where it is {listed(unknown)}."


def texts_in(db: DuckDBPyConnection, table: str, column: str) -> list[str]:
    """The commonest first."""
    query = f"SELECT {column} FROM {table} GROUP BY ALL ORDER BY count() DESC, 1"
    return [text for (text,) in db.sql(query).fetchall()]
