"""A simulated microscope: slides with known truth, optics, and devices that the core loads."""
