"""Signing in. The portal sends no email: a new member gets a one-time link from an admin."""
