"""Runs any source of fields into a case: workers, merging of overlaps, storing and events."""
