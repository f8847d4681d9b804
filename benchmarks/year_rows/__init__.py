"""The parts of the `year` benchmark."""
