"""Template filters and tags for the care pages."""
