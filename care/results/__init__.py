"""The program's results: the work that was done, and predictions against outcomes."""
