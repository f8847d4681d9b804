"""Users, programs, and the roles that users hold in them."""
