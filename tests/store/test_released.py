import json
import shutil

import pytest

from smearscan.app.case.integrity import find_damage
from smearscan.app.case.migrations import FORMAT_VERSION
from smearscan.app.case.reader import Case
from smearscan.app.case.review import Review
from smearscan.app.exports import export
from tests.store.cases import sign
from tests.store.released import CASES, SCANS, contents, holds, make


@pytest.mark.parametrize("protocol", SCANS)
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_case_of_each_released_format_opens_whole(tmp_path, version, protocol):
    kept = CASES / f"format-{version}-{protocol}"
    if version == FORMAT_VERSION and not kept.exists():  # It is not released yet.
        make(kept := tmp_path / kept.name, protocol)
    case = Case.open(shutil.copytree(kept, tmp_path / "case"))
    noted, found = json.loads(kept.with_suffix(".json").read_bytes()), contents(case)
    assert holds(found.pop("summary"), noted.pop("summary"))
    assert found == noted
    for name in ("csv", "pdf", "geojson", "ome-tiff"):
        assert export(case.path, name, tmp_path / name).stat().st_size
    with Review.open(case.path, "Reviewer C") as review:
        review.amend("Years later")
        review.reject(review.objects.index[:1])
    assert Case.open(sign(case.path)).signature.version == 3
    assert find_damage(case) == []
