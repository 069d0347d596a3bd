"""The scan, the case store, reports, exports, the command line and the window."""
