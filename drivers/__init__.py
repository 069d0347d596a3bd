"""One microscope over the Micro-Manager core: motion, capture, focus, paths, calibration."""
