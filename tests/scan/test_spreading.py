import os
import signal

import pandas as pd
import pytest

from smearscan.app import api
from smearscan.app.engine import acquisition, pools
from smearscan.app.engine.spreading import SpreadingExecutor
from smearscan.app.engine.worker import Worker


def ready(executor):
    ((process, rehearsal),) = executor._started
    rehearsal.join(120)
    return process


@pytest.mark.recomputed
def test_fields_that_a_process_takes_over_give_the_same_case(fields, tmp_path, monkeypatch):
    def table(name):
        case = api.analyze(fields, "dna", tmp_path / name, pixel_um=0.18, model="shipped")
        return api.read_table(case)

    on_threads, here = table("threads"), []
    spread, process = SpreadingExecutor.spread, Worker.process
    monkeypatch.setattr(SpreadingExecutor, "spread", lambda *args: (spread(*args), ready(args[0])))
    monkeypatch.setattr(Worker, "process", lambda *a, **k: here.append(1) or process(*a, **k))
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    monkeypatch.setattr(pools, "FIELDS_A_PROCESS", 1)
    monkeypatch.setattr(acquisition, "OBJECTS_FOR_PROCESSES", 0)
    pd.testing.assert_frame_equal(table("processes"), on_threads)
    assert len(here) < 6


def test_a_process_ignores_ctrl_c_and_neither_an_error_nor_its_death_loses_work():
    with SpreadingExecutor(2, 1) as executor:
        executor.spread(int, "a rehearsal may fail")
        process = ready(executor)
        assert executor.submit(signal.getsignal, signal.SIGINT).result() == signal.SIG_IGN
        with pytest.raises(ZeroDivisionError):
            executor.submit(lambda: 1 / 0).result()
        assert executor.submit(os.getpid).result() == process.pid
        process.terminate()
        process.join()
        assert executor.submit(os.getpid).result() == os.getpid()
