"""The compiled search. `workspace` explains its memory layout."""
