"""Tests that run Snakemake and the command line as users do."""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from tests.support import ROOT

BIN = Path(sys.executable).parent


def call(*words, check=True, **options):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, **options)
    done.said = done.stdout + done.stderr
    assert not check or done.returncode == 0, done.said[-3000:]
    return done


def snakemake_command(*words, root=ROOT):
    return [str(BIN / "snakemake"), "--snakefile", str(root / "Snakefile"), *words]


def snakemake(folder, *words, root=ROOT, **options):
    return call(*snakemake_command(*words, root=root), cwd=folder, **options)


def planned(folder, *words, **options):
    """How many jobs of each rule a dry run lists, without the targets themselves."""
    said = snakemake(folder, *words, "--dry-run", **options).said
    jobs = Counter(re.findall(r"^(?:local)?rule (\w+):$", said, re.MULTILINE))
    return Counter({rule: count for rule, count in jobs.items() if rule not in ("default", "all")})


def hemobench(*words, **options):
    return call(BIN / "hemobench", *words, **options)


def tables_of(study):
    """Every table but that of timings, and the predictions."""
    files = [*study.glob("tables/*.csv"), study / "predictions.csv.gz"]
    return {file.name: file.read_bytes() for file in files if file.stem != "search_times"}
