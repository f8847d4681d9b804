"""What every page shares: navigation, form rendering, filters and response headers."""
