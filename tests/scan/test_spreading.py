import os
import signal
import threading

import pandas as pd
import pytest

from smearscan.app import api
from smearscan.app.engine import acquisition, pools
from smearscan.app.engine.spreading import SpreadingExecutor


@pytest.mark.recomputed
def test_a_process_takes_over_fields_survives_ctrl_c_and_gives_the_same_case(
    fields, tmp_path, monkeypatch
):
    def table(name):
        case = api.analyze(fields, "dna", tmp_path / name, pixel_um=0.18, model="shipped")
        return api.read_table(case)

    on_threads, helpers, ready = table("threads"), set(), threading.Event()
    spread, enlist = SpreadingExecutor.spread, SpreadingExecutor._enlist

    def spread_and_wait(self, *task):
        spread(self, *task)
        if not helpers:
            assert ready.wait(120)
            helpers.add(self.submit(os.getpid).result())
            assert self.submit(signal.getsignal, signal.SIGINT).result() == signal.SIG_IGN

    monkeypatch.setattr(SpreadingExecutor, "spread", spread_and_wait)
    monkeypatch.setattr(SpreadingExecutor, "_enlist", lambda *args: (enlist(*args), ready.set()))
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    monkeypatch.setattr(pools, "FIELDS_A_PROCESS", 1)
    monkeypatch.setattr(acquisition, "OBJECTS_FOR_PROCESSES", 0)
    pd.testing.assert_frame_equal(table("processes"), on_threads)
    assert helpers - {os.getpid()}
