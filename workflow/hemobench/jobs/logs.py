"""Running a job with its log."""

import resource
import sys
import time
import traceback
from contextlib import redirect_stderr
from pathlib import Path
from pkgutil import resolve_name

from hemobench import own_code
from hemobench.errors import InputError
from hemobench.jobs.job import Job

FAILED = "Error: "


def run_logged(task: str, job: Job) -> str | None:
    """Send a job's warnings to its log, and return the cause if it fails.

    The log of a job that succeeds ends with its processor time and its worker's peak memory.
    """
    start = time.process_time()
    with job.log.open("w", encoding="utf-8") as log:
        try:
            for path in job.own_files:
                own_code.offer(own_code.read(path))
            with redirect_stderr(log):
                resolve_name(f"hemobench.jobs.tasks.{task}")(job)
        except Exception as error:
            expected = isinstance(error, InputError | OSError)
            cause = str(error) if expected else f"{type(error).__name__}: {error}"
            print(("" if expected else traceback.format_exc()) + FAILED + cause, file=log)
            return cause
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
        seconds = time.process_time() - start
        print(f"{job.rule}: {seconds:.1f} s of CPU, {megabytes:.0f} MB", file=log)
    return None


def record_failure(log: Path, cause: str) -> None:
    """For a job that did not live to write its own."""
    with log.open("a", encoding="utf-8") as file:
        print(f"\n{FAILED}{cause}", file=file)


def cause_in(log: Path) -> str | None:
    """Why a job failed, if its log says."""
    written = log.read_text(encoding="utf-8") if log.exists() else ""
    _, found, cause = f"\n{written}".rpartition(f"\n{FAILED}")
    return cause.strip() if found else None
