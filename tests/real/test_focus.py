import numpy as np
import pytest

from smearscan.drivers.focus.tracker import FocusTracker
from smearscan.drivers.sharpness import sharpness
from tests.drivers.rig import X, Y, defocus_um, small


@pytest.mark.parametrize("stack", ["frame009", "frame027", "smear"])
def test_a_real_focal_stack_is_focused_near_its_sharpest_plane(real_data, stack):
    settings = {"Slide": real_data / "stacks" / stack, "ImagePixelUm": 0.36, "PlaneStepUm": 1}
    with small(Surface="flat", FocusOffsetUm=0, **settings) as microscope:
        planes = []
        for z_um in range(-3, 4):
            microscope.move_to(z_um=z_um + 0.2)
            planes.append(sharpness(microscope.snap().pixels, 0.36))
        for start_um in (-4, 3):
            microscope.move_to(z_um=start_um)
            frame = FocusTracker(microscope).capture(X, Y)
            assert abs(defocus_um(microscope, frame) - (np.argmax(planes) - 3)) < 1.5
