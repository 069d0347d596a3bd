"""Images and tables as people have them, and the log."""
