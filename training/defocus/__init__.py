"""Training of the defocus classifiers that ship."""
