"""Image files as people have them, read into plain arrays."""
