"""Placing fields by their pictures: overlaps, the stage model and the slide's seating."""
