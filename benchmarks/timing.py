"""Timing whole processes in turn, so that each meets the same conditions."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

SQLTREE = str(Path(sys.executable).with_name("sqltree"))


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def cost_of(command: Sequence[object]) -> Cost:
    """Wall time and peak resident memory of a command, run in an empty folder."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read().decode()}")
    return Cost(seconds, usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024))


def alternately(commands: Mapping[str, Sequence[object]], repeats: int) -> dict[str, Cost]:
    """The median cost of each command."""
    runs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(repeats):
        for name, command in commands.items():
            runs[name].append(cost_of(command))
            print(f"{name}: {runs[name][-1]}", file=sys.stderr)
    return {
        name: Cost(median(cost.seconds for cost in costs), median(cost.megabytes for cost in costs))
        for name, costs in runs.items()
    }
