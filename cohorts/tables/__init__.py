"""One reader of table files, for pages and commands alike.

`files` turns bytes into a `Sheet` of named columns. `cells` reads a `Column` as numbers, dates or
categories. `reading` gives the columns their roles, as a `PatientTable`, and `previewing` proposes
those roles.
"""

from cohorts.tables.reading.loading import from_frame, load_table

__all__ = ["from_frame", "load_table"]
