"""Timing stages, and running a contender in a process of its own."""

import compileall
import contextlib
import json
import os
import platform
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import psutil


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


def run_apart(*arguments, every_s=0.25):
    """Run Python with these arguments. Returns its output, its seconds and its peak memory in GB.

    The peak is the greatest sum over the process and its children, looked at `every_s`.
    """
    began, peak = time.perf_counter(), 0
    with psutil.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, text=True
    ) as child:
        while True:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in [child, *child.children()]))
            with contextlib.suppress(subprocess.TimeoutExpired):
                output = child.communicate(timeout=every_s)[0]
                break
    if child.returncode:
        raise SystemExit(f"{arguments} failed")
    return output, time.perf_counter() - began, peak / 1e9


def compile_as_installed():
    """pip compiles each library to bytecode as it installs it, but leaves a checkout as it is."""
    compileall.compile_dir(Path(find_spec("movebehav").origin).parent, quiet=1)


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
