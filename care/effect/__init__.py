"""Measuring the program's effect, by drawing who is offered a place first."""
