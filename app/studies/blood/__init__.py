"""Evaluation of the published method for blood smears."""
