"""Items, rules and the reasons they give. No Django."""
