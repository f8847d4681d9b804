"""Models that turn a patient table into risks."""
