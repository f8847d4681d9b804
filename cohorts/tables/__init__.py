"""One reader for CSV, TSV, gzip, Excel and Parquet, for pages and commands alike.

A file becomes a `Sheet` of named columns (`files`), each `Column` is read as numbers, categories,
periods or outcomes, and `loading` puts them together as a `PatientTable`.
"""

from cohorts.tables.reading.loading import from_frame, load_table

__all__ = ["from_frame", "load_table"]
