"""The leukocyte differential, with blasts."""
