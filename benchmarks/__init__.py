"""Speed and memory. A module here with a `measure()` function is a benchmark."""
