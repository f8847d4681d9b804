"""Tables and OMOP extracts in, typed patient tables out."""
