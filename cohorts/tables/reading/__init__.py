"""A sheet and the choices about its columns, as a patient table."""
