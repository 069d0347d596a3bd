"""A stand with no motors: a person moves the slide, and the pictures tell where it is."""

from smearscan.drivers.manual.tracker import HandTracker, HandView

__all__ = ["HandTracker", "HandView"]
