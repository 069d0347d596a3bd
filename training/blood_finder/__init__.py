"""Training of the network that outlines leukocytes."""
