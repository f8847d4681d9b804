"""Tables and clinical records in, typed patient tables out."""
