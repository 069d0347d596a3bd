"""Micro-Manager's core, and the configurations that it loads."""
