"""A synthetic asthma program, analyzed, published and in use."""
