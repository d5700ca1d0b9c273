"""The time and the memory of reading and reshaping an export with a row for each result."""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from tests.benchmarks.check import cost_of

SIZES = (50_000, 5_000_000)
RESULTS_EACH, TESTS = 100, 60
OPTIONS = ["--outcome", "Died", "--positive", "yes", "--long", "Test,Value"]


def write_export(results, path):
    """Ten results a draw, over a week, in order of time. Some tests are rare, or have two units."""
    rng, patients = np.random.default_rng(0), results // RESULTS_EACH
    who = rng.integers(patients, size=results // 10)
    seconds = rng.integers(2e8, size=patients)[who] + rng.exponential(2e5, who.size).astype(int)
    who, seconds = (each[np.argsort(seconds)].repeat(10) for each in (who, seconds))
    test = (rng.exponential(12, results) % TESTS).astype(int)
    died, in_other_unit = rng.random(patients) < 0.2, (test == 3) & (rng.random(results) < 0.1)
    value = (test + 1) * np.exp(rng.normal(0.2 * died[who] * (test < 5), 0.4))
    columns = {
        "PatientID": pd.Series(who + 10**6).astype(str).radd("H"),
        "Collected": pd.to_datetime(seconds + 15 * 10**8, unit="s"),
        "Age": rng.integers(18, 95, patients)[who],
        "Died": np.where(died[who], "yes", "no"),
        "Test": pd.Series(test).astype(str).radd("Assay "),
        "Value": (value * np.where(in_other_unit, 10, 1)).round(2),
        "Unit": np.where(in_other_unit, "g/L", "g/dL"),
    }
    pd.DataFrame(columns).to_csv(path, index=False)


def main():
    for results in SIZES:
        with TemporaryDirectory() as folder:
            file = Path(folder, "export.csv")
            with ProcessPoolExecutor(1) as apart:  # A command's peak would count this memory too.
                apart.submit(write_export, results, file).result()
            costs = {
                "init": cost_of("init", file, *OPTIONS, "--dir", folder),
                "check": cost_of("check", folder),
            }
        for command, (seconds, megabytes) in costs.items():
            print(f"{results:,} results, {command}: {seconds:.1f} s, {megabytes:.0f} MB")
