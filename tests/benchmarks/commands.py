"""Seconds for each command with its defaults, on two cores, and the largest job's memory.

ROWS=600,6000 in the environment picks the sizes. RELEASE=FOLDER times another checkout too, in
which `make install` has been run, and gives the ratios.
"""

import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.tables import SHAPES, SIZES, export
from tests.benchmarks.timing import seconds
from tests.workflow import BIN, call

STEPS = {
    "init": "init t.csv --outcome outcome --positive yes --dir d",
    "check": "check d",
    "run": "run d --cores 2",
    "rerun": "run d --cores 2",
    "report": "run d --cores 2 -- --forcerun tables figures",
    "publish": "run d -- publish",
    "predict": "predict d/results/t/models/recommended.skops t.csv --out scores.csv",
}


def measure(command, rows, shape):
    with TemporaryDirectory() as folder:
        export(rows, shape).to_csv(Path(folder, "t.csv"), index=False)
        taken = {
            name: seconds(lambda words=words: call(command, *words.split(), cwd=folder))
            for name, words in STEPS.items()
        }
        logs = " ".join(log.read_text() for log in Path(folder).glob("d/results/t/logs/**/*.log"))
    largest = max(int(megabytes) for megabytes in re.findall(r"s of CPU, (\d+) MB", logs))
    times = ", ".join(f"{name} {value:.1f}" for name, value in taken.items())
    print(f"{shape}, {rows} rows: {times}; largest job {largest} MB", flush=True)
    return taken


def main():
    sizes = [int(size) for size in os.environ["ROWS"].split(",")] if "ROWS" in os.environ else SIZES
    for shape in SHAPES:
        for rows in sizes:
            ours = measure(BIN / "hemobench", rows, shape)
            if release := os.environ.get("RELEASE"):
                theirs = measure(Path(release, ".venv/bin/hemobench").resolve(), rows, shape)
                ratios = (f"{name} {theirs[name] / ours[name]:.1f}" for name in STEPS)
                print("  times as fast:", ", ".join(ratios), flush=True)
