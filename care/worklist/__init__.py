"""A live worklist as people query, sort and export it."""
