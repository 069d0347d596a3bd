"""Adapting a protocol to a laboratory, and proving it there."""
