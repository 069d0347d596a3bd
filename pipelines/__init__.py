"""Arrays in, objects and results out. No hardware, Qt or case files."""
