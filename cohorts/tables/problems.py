"""What is wrong in a table, by row and column."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from asthma_portal.errors import InputError

MOST_SHOWN = 8
LONGEST_QUOTE = 40


@dataclass(frozen=True)
class Problem:
    """`row` is the first of `count` rows at fault, numbered as a spreadsheet would show it.

    `option` names the command-line option that would settle the problem.
    """

    text: str
    column: str = ""
    row: int | None = None
    count: int = 1
    option: str = ""

    @property
    def rows(self) -> str:
        if self.row is None:
            return ""
        return f"{self.row:,}" + (f" and {self.count - 1:,} more" if self.count > 1 else "")

    @property
    def place(self) -> str:
        places = [self.column and f"column {quoted(self.column)}", self.rows and f"row {self.rows}"]
        return ", ".join(filter(None, places))

    def __str__(self) -> str:
        hint = f" (See {self.option}.)" if self.option else ""
        return f"In {self.place}: {self.text}{hint}" if self.place else f"{self.text}{hint}"


class TableError(InputError):
    def __init__(self, *problems: Problem) -> None:
        lines = [str(problem) for problem in problems[:MOST_SHOWN]]
        if len(problems) > MOST_SHOWN:
            lines.append(f"There are {len(problems) - MOST_SHOWN:,} more problems.")
        super().__init__("\n".join(lines))
        self.problems = problems


class Problems:
    """Gathers the problems of many steps, so that one round of corrections is enough."""

    def __init__(self) -> None:
        self.found: list[Problem] = []

    @contextmanager
    def gathered(self) -> Iterator[None]:
        try:
            yield
        except TableError as error:
            self.found += error.problems

    def refuse_any(self) -> None:
        refuse(self.found)


def problems_of(error: InputError) -> tuple[Problem, ...]:
    return error.problems if isinstance(error, TableError) else (Problem(str(error)),)


def refuse(problems: Sequence[Problem]) -> None:
    if problems:
        raise TableError(*problems)


def quoted(text: str) -> str:
    return f'"{text[:LONGEST_QUOTE]}..."' if len(text) > LONGEST_QUOTE else f'"{text}"'


def listed(texts: Iterable[str], most: int = MOST_SHOWN) -> str:
    every = list(texts)
    more = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(map(quoted, every[:most])) + more


def counted(count: float, thing: str) -> str:
    return f"{count:,.10g} {thing}{'' if count == 1 else 's'}"
