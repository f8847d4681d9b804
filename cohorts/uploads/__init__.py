"""A table's way in through the browser: upload, preview, choose, import."""
