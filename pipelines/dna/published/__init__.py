"""The published segmentation and defocus classifier, and their gold standard."""
