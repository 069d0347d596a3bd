"""Take the pictures of the tray and the overview: `python -m tests.window.tray_screenshots`."""

import os
from tempfile import TemporaryDirectory

from benchmarks.tray_bench import NAME, place_order, write_instrument
from benchmarks.window_user import User, until
from smearscan.app import api
from smearscan.app.window.scan.tray_dialog import TrayDialog
from tests.window.screenshots import PATIENCE_S, SIZE, save


def main():
    with TemporaryDirectory(prefix="smearscan-") as home:
        os.environ["SMEARSCAN_HOME"] = home
        write_instrument()
        for number in (1, 2):
            place_order(f"demo-{number}", "dna", urgent=number == 2)
            api.open_tray(NAME).add(f"demo-{number}", "dna", profile="oral")
        user = User(SIZE)
        page = user.window.scan
        user.click(page.form.protocol.buttons["dna"])
        until(lambda: page.station.microscope and not page.station.commands)
        page.station.microscope.core.setProperty("Simulator", "Deposit", "22500 11000 7000")
        user.click(page.form.region.look)
        until(lambda: not page.station.commands, PATIENCE_S)
        save(user.window, "overview")
        user.click(page.tray.button)
        dialog = user.dialog(TrayDialog)
        user.type("demo-3")
        user.press("Return")
        until(dialog.said.text)
        save(dialog, "tray")
        user.close()


if __name__ == "__main__":
    main()
