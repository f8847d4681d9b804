"""A first look at a sheet: what its columns hold, and which roles to propose."""
