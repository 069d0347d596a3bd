"""Measuring an instrument, step by step."""
