"""Take the two pictures of the simulated demo: `python -m tests.window.screenshots`.

It needs a display of 1366×768 or more.
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageQt

from benchmarks.window_user import User, until, wait
from smearscan.app.acquire.demo import demo_request
from smearscan.app.acquire.scan import scan

IMAGES = Path(__file__).parents[2] / "docs" / "images"
SIZE = 1366, 768


def save(user, name):
    wait(600)
    shown = ImageQt.fromqpixmap(user.window.screen().grabWindow(user.window.winId()))
    few = shown.convert("RGB").quantize(256, Image.Quantize.FASTOCTREE, kmeans=1)
    IMAGES.mkdir(exist_ok=True)
    few.save(IMAGES / f"{name}.png", optimize=True)
    user.close()


def demo(protocol):
    request = demo_request(protocol)
    quick = request.properties | {"Simulator.Clock": "virtual"}
    return request.model_copy(update={"properties": quick})


def main():
    with TemporaryDirectory() as home:
        os.environ["SMEARSCAN_HOME"] = home
        user = User(SIZE, request=demo("dna"))
        monitor = user.window.scan.monitor
        until(lambda: monitor.accepted.total > 600 or not user.window.scan.run.active, 900)
        save(user, "scan")
        user = User(SIZE, review=scan(demo("blood")))
        user.review()
        save(user, "review")


if __name__ == "__main__":
    main()
