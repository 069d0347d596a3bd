"""A result's charts, painted with Qt."""
