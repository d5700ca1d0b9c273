"""The full reproduction on two cores and on one: its time, and how much of it is start-up."""

import os
import re
import resource
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from tests.workflow import snakemake, tables_of


def reproduce(folder, cores):
    """Start-up is every import, and all the processor time that no job's log accounts for."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), perf_counter()
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    said = snakemake(folder, "--cores", str(cores), env=environment).said
    wall, after = perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    imports = sum(map(int, re.findall(r"import time: +(\d+) \|", said))) / 1e6
    logs = "".join(log.read_text() for log in Path(folder).glob("results/**/*.log"))
    jobs = [(float(s), int(mb)) for s, mb in re.findall(r"([\d.]+) s of CPU, (\d+) MB", logs)]
    outside = cpu - sum(seconds for seconds, _ in jobs)
    print(f"{cores} core(s): {wall:.0f} s, {len(jobs)} jobs, {cpu:.0f} s of CPU", end="; ")
    print(f"imports {imports / cpu:.1%}, outside jobs {outside / cpu:.1%}", end="; ")
    print(f"largest job {max(megabytes for _, megabytes in jobs)} MB", flush=True)
    return wall


def main():
    with TemporaryDirectory() as two, TemporaryDirectory() as one:
        print(
            f"Two cores are {1 / reproduce(two, 2) * reproduce(one, 1):.2f} times as fast as one."
        )
        for study in sorted(file.parent.name for file in Path(one).glob("results/*/report.html")):
            same = tables_of(Path(one, "results", study)) == tables_of(Path(two, "results", study))
            print(f"{study}: the tables are {'the same' if same else 'DIFFERENT'}")
