"""The released model bundles of the `blood` protocol."""

from pathlib import Path

from smearscan.pipelines.bundle import ReleasedBundles

BUNDLES = ReleasedBundles("blood", Path(__file__).parent / "weights")
