"""A camera that burns text into its frames."""

from dataclasses import replace

from benchmarks.small_scans import request
from benchmarks.wrong_inputs.file_scenes import logo
from smearscan.app.acquire.frame_queue import FrameQueue
from smearscan.app.acquire.scan import scan
from smearscan.app.case.reader import Case


def test_a_mark_that_is_counted_in_each_frame_voids_a_scan(tmp_path, monkeypatch):
    submit = FrameQueue._submit

    def marked(queue, record, frame):
        submit(queue, record, replace(frame, pixels=logo(frame.pixels, 0)))

    monkeypatch.setattr(FrameQueue, "_submit", marked)
    scan(request(tmp_path / "case"))
    result = Case.open(tmp_path / "case").assess().result
    assert result.void and [each.key for each in result.checks if each.fails] == ["no_overlay"]
