"""Tables as people have them: delimited text, gzipped or not, and spreadsheets."""
