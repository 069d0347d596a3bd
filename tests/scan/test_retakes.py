"""Second images mend each cut or blurred leukocyte, in as few frames as will do."""

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.small_scans import request
from smearscan.app.acquire.scan import instrument_for, scan
from smearscan.app.case.reader import Case
from smearscan.configs.geometry import Region
from smearscan.drivers.microscope import open_microscope
from smearscan.simulators import truth

REGION = Region.between(20_000, 10_000, 20_190, 10_130)
INNER = Region.between(20_005, 10_005, 20_185, 10_125)
CROWDED = {"Density": 5, "OffSurface": 0.3, "Debris": 0}


def test_each_cell_is_accepted_once_wherever_it_lies(tmp_path):
    asked = request(tmp_path / "case", "blood", CROWDED, region=REGION)
    with open_microscope(instrument_for(asked), asked.seed, asked.properties) as microscope:
        case = Case.open(scan(asked, microscope=microscope))
        cells = [at for at in truth.of(microscope.core).objects(INNER) if at.label != "platelet"]
    objects = case.objects()
    found_um = objects.loc[objects["accepted"], ["x_um", "y_um"]]
    times = (cdist([(at.x_um, at.y_um) for at in cells], found_um) < 4).sum(axis=1)
    assert sum(bool(at.lift_um) for at in cells) >= 3
    assert np.array_equal(times, np.ones(len(cells)))
    centred = [each.frames for each in case.fields().values() if each.key.startswith("centred")]
    assert np.median(centred) == 1
