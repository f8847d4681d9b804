"""Each module words one section of the report."""
