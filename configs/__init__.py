"""Instrument and protocol files, and the models that read them."""
