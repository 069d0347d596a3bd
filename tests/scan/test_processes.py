import multiprocessing
import os
import signal
from contextlib import closing
from functools import partial

import pandas as pd
import pytest
from loky.backend import get_context

from smearscan.app import api
from smearscan.app.engine import acquisition, pools
from smearscan.app.engine.processes import Processes, started_ahead, take_processes
from smearscan.app.engine.worker import Worker


def ready(processes):
    ((process, _, waiting),) = processes._started
    waiting.join(120)
    return process


@pytest.mark.recomputed
def test_fields_that_a_process_takes_over_give_the_same_case(fields, tmp_path, monkeypatch):
    def table(name):
        case = api.analyze(fields, "dna", tmp_path / name, pixel_um=0.18, model="shipped")
        return api.read_table(case)

    on_threads, here = table("threads"), []
    start, process = Processes.start, Worker.process
    monkeypatch.setattr(Processes, "start", lambda *args: (start(*args), ready(args[0])))
    monkeypatch.setattr(Worker, "process", lambda *a, **k: here.append(1) or process(*a, **k))
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    monkeypatch.setattr(pools, "FIELDS_A_PROCESS", 1)
    monkeypatch.setattr(acquisition, "OBJECTS_FOR_PROCESSES", 0)
    pd.testing.assert_frame_equal(table("processes"), on_threads)
    assert len(here) < 6


def test_a_process_ignores_ctrl_c_and_neither_an_error_nor_its_death_loses_work(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    with started_ahead(partial(int, "it may fail")), closing(take_processes()) as processes:
        process = ready(processes)
        assert processes.run(partial(signal.getsignal, signal.SIGINT)) == signal.SIG_IGN
        with pytest.raises(ZeroDivisionError):
            processes.run(lambda: 1 / 0)
        assert processes.run(os.getpid) == process.pid
        process.terminate()
        process.join()
        assert processes.run(os.getpid) == os.getpid()


def test_a_process_that_is_still_starting_is_ended_and_not_waited_for():
    with closing(Processes()) as processes:
        processes.start(1, lambda: __import__("time").sleep(3600))
        assert processes.run(os.getpid) == os.getpid()
        ((process, _, _),) = processes._started
    assert not process.is_alive()


def test_a_process_that_ends_before_it_has_taken_its_pipe_is_not_waited_for(monkeypatch):
    """As on Windows, where this process holds the other end until then."""
    ours, theirs = multiprocessing.Pipe()
    monkeypatch.setattr(type(get_context("loky")), "Pipe", lambda _: (ours, theirs))
    held = os.dup(theirs.fileno()) if os.name == "posix" else None
    with closing(Processes()) as processes:
        processes.start(1, os.getpid)
        ((process, _, waiting),) = processes._started
        process.terminate()
        waiting.join(10)
        hung = waiting.is_alive()
        if held:
            os.close(held)
    assert not hung
