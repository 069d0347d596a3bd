"""The published methods' tables, and the ploidy evaluation."""
