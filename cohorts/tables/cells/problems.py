"""What is wrong in a table, by row and column."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

from asthma_portal.errors import InputError
from asthma_portal.plurals import count_of

MOST_SHOWN = 8
MOST_PRINTED = 40
MOST_LISTED = 10_000
MOST_ROWS_NAMED = 12
LONGEST_QUOTE = 40


@dataclass(frozen=True)
class Problem:
    """One fault in a table, and where it is.

    `row` is the first of `count` rows at fault, numbered as a spreadsheet would show it.

    `others` are the rest of those rows, as far as they are listed. `option` names the
    command-line option that would settle the problem.
    """

    text: str
    column: str = ""
    row: int | None = None
    count: int = 1
    option: str = ""
    others: tuple[int, ...] = ()

    @property
    def rows(self) -> str:
        if self.row is None:
            return ""
        shown = [self.row, *self.others[: MOST_ROWS_NAMED - 1]]
        more = f" and {self.count - len(shown):,} more" if self.count > len(shown) else ""
        return ", ".join(f"{row:,}" if len(shown) == 1 else str(row) for row in shown) + more

    @property
    def place(self) -> str:
        row = "rows" if self.others else "row"
        places = [
            self.column and f"column {quoted(self.column)}",
            self.rows and f"{row} {self.rows}",
        ]
        return ", ".join(filter(None, places))

    def __str__(self) -> str:
        hint = f" (See {self.option}.)" if self.option else ""
        return f"In {self.place}: {self.text}{hint}" if self.place else f"{self.text}{hint}"


class TableError(InputError):
    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, abridged(problems, MOST_PRINTED))))
        self.problems = problems


@contextmanager
def collected_in(problems: list[Problem]) -> Iterator[None]:
    """Adds a step's problems to the list and goes on, so that one round of corrections will do."""
    try:
        yield
    except TableError as error:
        problems += error.problems


def problems_of(error: InputError) -> tuple[Problem, ...]:
    """An error's problems, up to the most that are listed."""
    found = error.problems if isinstance(error, TableError) else [Problem(str(error))]
    return tuple(abridged(found, MOST_LISTED))


def total(problems: Iterable[Problem]) -> int:
    """How many cells are at fault."""
    return sum(problem.count for problem in problems)


def unlisted(count: int, column: str = "") -> list[Problem]:
    """Stands for the problems that a list has no room for, so that its total stays true."""
    text = f"{count_of(count, 'more problem')}, not listed."
    return [Problem(text, column, count=count)] if count else []


def by_row(problems: Iterable[Problem]) -> Iterator[tuple[int | None, str, str]]:
    """The row, column and text of each cell at fault, as far as they are listed."""
    for problem in problems:
        rows = [problem.row, *problem.others]
        yield from ((row, problem.column, problem.text) for row in rows)
        if problem.row is not None and (rest := problem.count - len(rows)):
            yield None, problem.column, f"{problem.text} So too in {count_of(rest, 'more row')}."


def abridged(problems: Sequence[Problem], most: int) -> list[Problem]:
    """The first few of each column, so that one column's many hide no other's."""
    seen: dict[str, Iterator[int]] = defaultdict(count)
    turns = [next(seen[problem.column]) for problem in problems]
    kept = sorted(sorted(range(len(problems)), key=turns.__getitem__)[:most])
    shown = [problems[at] for at in kept]
    return shown + unlisted(total(problems) - total(shown))


def refuse(problems: Sequence[Problem]) -> None:
    if problems:
        raise TableError(*problems)


def quoted(text: str) -> str:
    text = text.replace("\0", " ")  # Messages are stored, and PostgreSQL cannot hold a NUL.
    return f'"{text[:LONGEST_QUOTE]}..."' if len(text) > LONGEST_QUOTE else f'"{text}"'


def listed(texts: Iterable[str], most: int = MOST_SHOWN) -> str:
    every = list(texts)
    more = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(map(quoted, every[:most])) + more
