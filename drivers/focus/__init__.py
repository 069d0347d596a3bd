"""Image-based autofocus. `tracker` is its entry point."""
