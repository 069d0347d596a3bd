"""The window. No other package imports Qt or napari."""
