"""What stands for a missing value, in tables and extracts alike.

Each pattern is for a whole cell, in its own letter case, once PADDING is trimmed. Arrow and DuckDB
both read them with RE2.
"""

PADDING = " \t\r\n\0\N{NO-BREAK SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"
_EXCEL_ERRORS = r"#N/A|#DIV/0!|#VALUE!|#REF!|#NUM!|#NAME\?|#NULL!"
NEVER_A_VALUE = rf"|\?|\.|NULL|null|\\N|NaN|nan|{_EXCEL_ERRORS}"
# From R, pandas and database clients, and Stata's and SAS's `.a` to `.z`. One of these can be
# somebody's category, so an admin may keep them in a column.
NOT_AVAILABLE = r"NA|N/A|n/a|<NA>|NaT|Null|[(<\[](null|NULL)[)>\]]|\.[a-zA-Z_]"
BLANK = f"{NEVER_A_VALUE}|{NOT_AVAILABLE}"
