"""Checking an instrument step by step, with a remedy for each failure."""
