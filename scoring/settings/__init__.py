"""All that an analysis depends on, apart from its table."""
