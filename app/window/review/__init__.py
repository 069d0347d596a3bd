"""The pathologist's page for one case."""
