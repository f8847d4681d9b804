"""Each write to analyses and bundles, as one verb."""
