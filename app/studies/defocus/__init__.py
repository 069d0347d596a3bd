"""The gold standard of the defocus classifiers: collecting it, and scoring on it."""
