import cv2
import pytest

from smearscan.simulators.imaging import photograph
from smearscan.simulators.settings import DNA_OPTICS
from smearscan.simulators.slides import make_slide


@pytest.fixture(scope="session")
def fields(tmp_path_factory):
    """A folder of six simulated Feulgen fields at 0.18 µm a pixel."""
    folder = tmp_path_factory.mktemp("fields")
    slide = make_slide("diploid", 5, density=6, bare_patches=False)
    optics = DNA_OPTICS.model_copy(update={"width": 512, "height": 384})
    for number in range(6):
        pixels = photograph(slide, 20_000 + 200 * number, 10_000, optics).pixels
        cv2.imwrite(str(folder / f"field-{number}.png"), pixels[..., ::-1])
    return folder
