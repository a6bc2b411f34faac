"""Timing stages, and running a contender in a process of its own."""

import json
import os
import platform
import resource
import subprocess
import sys
import time
from pathlib import Path


class Stopwatch:
    def __init__(self):
        self.stages = {}
        self._since = time.perf_counter()

    def lap(self, stage):
        """Credit the time since the last lap to a stage."""
        now = time.perf_counter()
        self.stages[stage] = self.stages.get(stage, 0) + now - self._since
        self._since = now

    def report(self, **more):
        print(json.dumps({"stages": self.stages, **more}))


def run_apart(*arguments):
    """Run Python with these arguments. Returns its output, its seconds and its peak memory in GB."""
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, text=True
    ) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    return output, time.perf_counter() - began, _gigabytes(usage)


def peak_gb():
    return _gigabytes(resource.getrusage(resource.RUSAGE_SELF))


def _gigabytes(usage):
    return usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def timed(function, *arguments, **options):
    began = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - began


def machine():
    return f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"


def real_data():
    if "MOVEBEHAV_REAL_DATA" not in os.environ:
        raise SystemExit(
            "Set MOVEBEHAV_REAL_DATA to the folder of real data (see docs/contributing.md)."
        )
    return Path(os.environ["MOVEBEHAV_REAL_DATA"])
