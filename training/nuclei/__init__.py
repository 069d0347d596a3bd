"""Training of the network that finds nuclei, and of the sorter that follows it."""
