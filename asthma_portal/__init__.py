"""Settings, URLs and commands, and what every app stands on: programs, audit and jobs."""
