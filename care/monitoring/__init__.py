"""Following each list forward from its own date, to see whether the model stays sound."""
