"""Creating programs, and managing their settings and members."""
