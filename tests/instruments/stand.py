"""A simulated stand with the full field of the `dna` camera, in a sixteenth of its pixels."""

from smearscan.configs.instrument import load_instrument
from smearscan.drivers.microscope import open_microscope

COARSE = {"Clock": "virtual", "Width": 340, "Height": 256, "PixelUm": 0.72, "BarePatches": 0}
FINE = {"Width": 320, "Height": 240, "PixelUm": 0.18, "Density": 12}


def properties(**changes):
    return {f"Simulator.{name}": str(value) for name, value in (COARSE | changes).items()}


def set_options(**changes):
    return [word for pair in properties(**changes).items() for word in ("--set", "=".join(pair))]


def stand(name="motic-ba400-sim", seed=1, configured_um=None, **changes):
    pixel_um = configured_um or (COARSE | changes)["PixelUm"]
    instrument = load_instrument(name).model_copy(update={"pixel_um": pixel_um})
    return open_microscope(instrument, seed, properties(**changes))


def change(microscope, **settings):
    for name, value in settings.items():
        microscope.core.setProperty("Simulator", name, str(value))
