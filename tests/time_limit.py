"""A pytest plugin by which a stuck test ends the run, with every thread's stack.

The limit is pytest-timeout's: the `timeout` setting, option or marker. This replaces its timers
with `watchdog.py`, and also covers collection, the teardown after a failure, and the exit.
"""

import faulthandler
import os
import subprocess
import sys
from pathlib import Path

import pytest
import pytest_timeout

DUMP_S = 1
"""The time that the stacks get to be written, before the watchdog strikes."""


class TimeLimit:
    def __init__(self, config):
        self.limit_s = pytest_timeout.get_env_settings(config).timeout
        self.is_worker = hasattr(config, "workerinput")
        self.stderr = os.dup(sys.stderr.fileno())  # Output is not being captured yet.
        self.watchdog = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("watchdog.py"), str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=self.stderr,
            text=True,
        )

    def start(self):
        if self.limit_s and not pytest_timeout.is_debugging():
            faulthandler.dump_traceback_later(self.limit_s, file=self.stderr)
            print(self.limit_s + DUMP_S, file=self.watchdog.stdin, flush=True)

    def stop(self):
        faulthandler.cancel_dump_traceback_later()
        print(None, file=self.watchdog.stdin, flush=True)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self):
        self.start()
        try:
            return (yield)
        finally:
            self.stop()

    def pytest_timeout_set_timer(self, settings):
        self.limit_s = settings.timeout
        self.start()
        return True

    @pytest.hookimpl(trylast=True)
    def pytest_exception_interact(self, node):
        # Pytest has just cancelled the stack dump, and the teardown is still to come.
        if isinstance(node, pytest.Item):
            self.start()

    def pytest_runtest_logfinish(self):
        self.stop()

    def pytest_enter_pdb(self):
        self.stop()

    def pytest_unconfigure(self):
        # A thread that never ends holds up the exit. Xdist ends its own workers.
        if not self.is_worker:
            self.start()


def pytest_configure(config):
    config.pluginmanager.register(TimeLimit(config))
