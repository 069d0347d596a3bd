"""Where training may write. Cases name a released bundle by its hash, so it must never change."""

import argparse
from pathlib import Path

from smearscan.pipelines.bundle import MANIFEST


def output_path(text: str) -> Path:
    """An argument's `type`: a file or folder that lies in no protocol's released bundle."""
    path = Path(text).resolve()
    for folder in (path, *path.parents):
        if folder.parent.name == "weights" and (folder / MANIFEST).exists():
            raise argparse.ArgumentTypeError(
                f"{folder} is a released bundle. Write elsewhere, and make a new bundle from that."
            )
    return path
