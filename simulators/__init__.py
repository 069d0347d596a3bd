"""Slides, optics and devices that the core loads from a `.cfg` like any hardware."""
