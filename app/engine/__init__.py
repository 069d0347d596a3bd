"""The stream from fields to a case: workers, merging of overlaps and events."""
