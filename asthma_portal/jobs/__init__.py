"""Background work. The job row is the truth; the broker only carries its ID."""
