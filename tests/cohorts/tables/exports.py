"""Rows of text as each tool prints them. Every function takes the header, then the rows."""

import csv
import io
from itertools import cycle


def separated(rows, separator=",", end="\n", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end, **options).writerows(rows)
    return text.getvalue()


def padded(rows, between):
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    header, *body = (between.join(map(str.rjust, row, widths)) for row in rows)
    return header, between.join("-" * width for width in widths), body


def sqlcmd(rows, between):
    header, rule, body = padded([[cell or "NULL" for cell in row] for row in rows], between)
    lines = ["Changed database context to 'cdm'.", header, rule, *body, ""]
    return "\r\n".join([*lines, f"({len(body)} rows affected)", ""])


def sqlplus(rows, between):
    header, rule, body = padded(rows, between)
    pages = [
        line for at in range(0, len(body), 2) for line in ("", header, rule, *body[at : at + 2])
    ]
    lines = ["SQL> select a, b, c from t;", *pages, "", f"{len(body)} rows selected.", ""]
    return "\n".join([*lines, "SQL> spool off", ""])


def psql(rows):
    header, rule, body = padded(rows, " | ")
    return "\n".join([header, rule.replace(" | ", "-+-"), *body, f"({len(body)} rows)", "", ""])


def r_table(rows, separator, quoting=csv.QUOTE_ALL):
    named = ([at, *(cell or "NA" for cell in row)] for at, row in enumerate(rows[1:], start=1))
    return separated([rows[0], *named], separator, quoting=quoting)


def line_ends(rows, *ends):
    return "".join(separated([row], end=end) for row, end in zip(rows, cycle(ends)))


EXPORTS = {
    "clean": separated,
    "sqlcmd with commas": lambda rows: sqlcmd(rows, ","),
    "sqlcmd aligned": lambda rows: sqlcmd(rows, " "),
    "SQL*Plus with bars": lambda rows: sqlplus(rows, "|"),
    "SQL*Plus aligned": lambda rows: sqlplus(rows, " "),
    "psql": psql,
    "a footer alone": lambda rows: separated(rows) + "\n(3 row(s) affected)\n\x1a",
    "pasted": lambda rows: f"```csv\n{separated(rows)}```\n",
    "sep=": lambda rows: "sep=;\r\n" + separated(rows, ";", "\r\n"),
    "R with spaces": lambda rows: r_table(rows, " "),
    "R with commas": lambda rows: r_table(rows, ","),
    "R without quotes": lambda rows: r_table(rows, "\t", csv.QUOTE_MINIMAL),
    "LF, then CRLF": lambda rows: line_ends(rows, "\n", "\r\n"),
    "CRLF, then LF": lambda rows: line_ends(rows, "\r\n", "\n", "\n"),
    "CR": lambda rows: line_ends(rows, "\r"),
    "two files joined": lambda rows: separated([*rows[:2], rows[0], *rows[2:]]),
    "titles": lambda rows: 'Export "A"\nMay 1, 2024\n--- ---\n' + separated(rows),
    "empty rows": lambda rows: "\n" + separated([*rows[:2], [], ["", ""], *rows[2:], []]),
    "spaces before quotes": lambda rows: "".join(
        ", ".join(f'"{cell}"' for cell in row) + "\n" for row in rows
    ),
    "a separator ends each row": lambda rows: separated([rows[0], *([*r, ""] for r in rows[1:])]),
    "capitals": lambda rows: separated([[n.upper().replace("_", " ") for n in rows[0]], *rows[1:]]),
    "NUL": lambda rows: separated(rows).replace(" ", "\0"),
}
