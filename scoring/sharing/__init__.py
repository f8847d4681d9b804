"""Models that travel between sites as bundles, while the rows stay at home."""
