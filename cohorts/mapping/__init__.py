"""The page on which a site sees which of its codes were recognized, and maps the others."""
