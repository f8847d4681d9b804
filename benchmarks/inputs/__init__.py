"""Generated tables, extracts and years for the benchmarks."""
