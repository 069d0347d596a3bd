"""Wrong inputs that the checks must catch, and right ones that must pass."""
