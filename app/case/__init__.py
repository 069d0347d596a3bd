"""A case: one self-contained folder for one slide."""
