"""Lists followed forward from their own dates, and what has slipped. No Django."""
