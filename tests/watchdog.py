"""End a process and all its descendants at a deadline: `python watchdog.py PID`.

Each line on standard input replaces the deadline: seconds from now, or `None`. The watchdog leaves
when its input closes. It is a process of its own, because a thread cannot run while a C call holds
the interpreter, and a signal becomes an exception that the stuck code can swallow.
"""

import ast
import queue
import signal
import sys
import threading
from contextlib import suppress

import psutil

CLOSED = object()


def read_deadlines(deadlines):
    for line in sys.stdin:
        deadlines.put(ast.literal_eval(line))
    deadlines.put(CLOSED)


def kill_tree(root):
    # In a virtual environment on Windows, this process is the child of a launcher.
    spared = {psutil.Process(), psutil.Process().parent()}
    root.suspend()
    for process in root.children(recursive=True):
        if process not in spared:
            with suppress(psutil.Error):
                process.kill()
    root.kill()


def main():
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    watched, deadlines, seconds = psutil.Process(int(sys.argv[1])), queue.Queue(), None
    threading.Thread(target=read_deadlines, args=(deadlines,), daemon=True).start()
    try:
        while seconds is not CLOSED:
            seconds = deadlines.get(timeout=seconds)
    except queue.Empty:
        print(
            "\nThe test run is stuck at the stack above, and is ended.", file=sys.stderr, flush=True
        )
        kill_tree(watched)


if __name__ == "__main__":
    with suppress(psutil.NoSuchProcess):
        main()
