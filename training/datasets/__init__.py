"""Readers of the public data sets, and the splits that part training from scoring."""
