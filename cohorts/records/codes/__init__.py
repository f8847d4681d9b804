"""Code lists. Each names its source, or says that it is model-labelled."""
