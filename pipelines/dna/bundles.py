"""The released model bundles of the `dna` protocol."""

from pathlib import Path

from smearscan.pipelines.bundle import ReleasedBundles

BUNDLES = ReleasedBundles("dna", Path(__file__).parent / "weights")
