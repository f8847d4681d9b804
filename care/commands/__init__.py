"""The demo and refresh commands."""
