"""One patient's records, as their page shows them."""
