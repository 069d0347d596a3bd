"""A stand with no motors: a person moves the slide, and image registration gives its place."""

from smearscan.drivers.manual.tracker import ManualTracker, TrackedFrame

__all__ = ["ManualTracker", "TrackedFrame"]
