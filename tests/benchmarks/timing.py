import os
import sys
from time import perf_counter

from tests.support import InMemory, paper_study, real_cohort


def seconds(action, times=1):
    """The least wall time of some runs, which is the one least disturbed."""
    taken = []
    for _ in range(times):
        start = perf_counter()
        action()
        taken.append(perf_counter() - start)
    return min(taken)


def real_parts(name, protocol, scheme, family):
    """The parts that a family of one of the papers' studies is fitted on, in its first repeat."""
    if not os.environ.get("HEMOBENCH_DATA"):
        sys.exit("Set HEMOBENCH_DATA to the folder of public data, such as resources/downloads.")
    study = paper_study(name)
    study.repeats, study.protocols[protocol].repeats = 1, 1
    runner = InMemory(study, real_cohort(name))
    (run,) = (
        r
        for r in runner.plan.runs
        if (r.protocol, r.scheme, r.family) == (protocol, scheme, family)
    )
    return runner.parts(run.folder.rpartition("/")[0])
