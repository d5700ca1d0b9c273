"""How the time and the memory of ``hemobench check`` grow with the rows."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from tests.benchmarks.tables import export
from tests.workflow import BIN, hemobench

SIZES = (600, 60_000, 600_000)


def cost_of(*words):
    """The seconds and megabytes of one command."""
    start = perf_counter()
    with subprocess.Popen([BIN / "hemobench", *map(str, words)], stdout=subprocess.DEVNULL) as run:
        _, failed, used = os.wait4(run.pid, 0)
    assert not failed
    return perf_counter() - start, used.ru_maxrss / 1000


def measure(rows):
    with TemporaryDirectory() as folder:
        export(rows, "narrow, noisy").to_csv(Path(folder, "t.csv"), index=False)
        hemobench("init", "t.csv", "--outcome", "outcome", "--positive", "yes", cwd=folder)
        return cost_of("check", folder)


def main():
    found = {rows: measure(rows) for rows in SIZES}
    for rows, (seconds, megabytes) in found.items():
        print(f"{rows:,} rows: {seconds:.1f} s, {megabytes:.0f} MB")
    time, memory = (
        large / small for large, small in zip(found[600_000], found[60_000], strict=True)
    )
    print(f"Ten times the rows take {time:.1f} times the time and {memory:.1f} times the memory.")
