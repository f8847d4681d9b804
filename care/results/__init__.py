"""The program's results: the work that was done, and the hospital visits."""
