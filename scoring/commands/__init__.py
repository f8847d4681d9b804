"""The commands that analyze a table. They need no database."""
