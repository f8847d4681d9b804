"""New data beside the data that a model knows: what has moved, and what looks broken."""
