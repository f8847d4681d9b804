"""The pages of analyses and bundles."""
