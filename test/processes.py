"""Starts and stops the processes of live tests."""

import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest


@contextmanager
def running(*command):
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the graph went quiet"))
        signal.alarm(90)
        try:
            yield process
        finally:
            signal.alarm(0)
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=40)


def next_line(process, text):
    return next(line for line in process.stdout if text in line)


def children_of(process):
    pids = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    return {Path(f"/proc/{pid}/cmdline").read_text().split("\0")[3]: int(pid) for pid in pids}
