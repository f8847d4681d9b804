"""The reader of four plain files, which need no concept IDs. docs/plain-files.md specifies them."""
