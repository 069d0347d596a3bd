"""Ploidy results from the tables of other cytometers."""
