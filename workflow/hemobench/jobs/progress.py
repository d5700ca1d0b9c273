"""A Snakemake logger that shows a progress bar, and the cause of a failure, in place of its log."""

import sys
from logging import ERROR, INFO, LogRecord
from pathlib import Path

from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from hemobench.jobs.logs import cause_in

RUN_LOG = Path("results/logs/snakemake.log")
BAR = "{percentage:3.0f}%|{bar}| {n}/{total} jobs, {elapsed}"
ON_CTRL_C = "Terminating processes on user request"
ON_SIGTERM = "Will exit after finishing currently running jobs"
LINES_OF_AN_ERROR = 6


class ProgressLogger(LogHandlerBase):
    """The log is begun only once jobs are planned, so a run that is refused leaves it alone."""

    writes_to_stream = True
    writes_to_file = False
    has_filter = True  # It must see every event, whatever --quiet says.
    has_formatter = False
    needs_rulegraph = False

    def __post_init__(self) -> None:
        self.log: Path | None = None
        self.jobs = 0
        self.bar: tqdm | None = None
        self.was_stopped = False
        self.failed_job: str | None = None
        self.first_error: str | None = None

    def emit(self, record: LogRecord) -> None:
        fields = vars(record)
        if record.levelno < INFO or fields.get("event") == LogEvent.SHELLCMD:
            return
        if self.common_settings.dryrun:
            print(self.format(record), file=sys.stderr)
            return
        match fields.get("event"):
            case LogEvent.RUN_INFO:
                self._begin(fields["stats"]["total"])
            case LogEvent.JOB_STARTED if self.bar is None:
                quiet = bool(self.common_settings.quiet)
                self.bar = tqdm(total=self.jobs, bar_format=BAR, disable=quiet)
            case LogEvent.PROGRESS if self.bar is not None:
                self.bar.update(fields["done"] - self.bar.n)
            case LogEvent.JOB_ERROR if not self.failed_job:
                self.failed_job = _job_failure(fields["rule_name"], fields["log"])
            case _:
                self._heed(record)
        if self.log:
            with self.log.open("a", encoding="utf-8") as file:
                print(self.format(record), file=file)

    def _begin(self, jobs: int) -> None:
        self.jobs, self.log = jobs, RUN_LOG.resolve()
        self.log.parent.mkdir(parents=True, exist_ok=True)
        self.log.write_text("")

    def _heed(self, record: LogRecord) -> None:
        message = record.getMessage()
        if record.levelno >= ERROR:
            opening = "\n".join(message.strip().splitlines()[:LINES_OF_AN_ERROR])
            self.first_error = self.first_error or opening
        elif message == NOTHING_TO_BE_DONE_MSG:
            print("Nothing to do: the results are up to date.", flush=True)
        elif message.startswith(ON_CTRL_C):
            self.was_stopped = True
        elif message.startswith(ON_SIGTERM):
            self.was_stopped = True
            tqdm.write("Stopping, as asked. The same command goes on from here.", file=sys.stderr)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
        if (self.failed_job or self.first_error) and not self.was_stopped:
            where = f"\nThe log: {self.log}" if self.log else ""
            failure = self.failed_job or f"Snakemake stopped. {self.first_error}{where}"
            print(f"Error: {failure}", file=sys.stderr)
        self.__post_init__()  # It is closed again when Python exits.
        super().close()


def _job_failure(rule: str, logs: list[str]) -> str | None:
    """The cause that the job's own log gives. Without one, Snakemake's error will have to do."""
    for log in (Path(name).resolve() for name in logs):
        if cause := cause_in(log):
            return f"The step '{rule}' failed. {cause}\nThe log: {log}"
    return None
