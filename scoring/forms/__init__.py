"""The settings of analyses and bundles, as an admin types them."""
