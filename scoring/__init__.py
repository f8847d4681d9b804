"""Risk models, the stages of an analysis, and its report."""
