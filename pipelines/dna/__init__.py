"""DNA image cytometry of Feulgen-stained nuclei."""
