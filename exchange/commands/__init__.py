"""The commands for other systems."""
