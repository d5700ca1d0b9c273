"""``hemobench run``: drive Snakemake, with a progress bar in place of its chatter."""

import gc
import io
import signal
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, redirect_stderr
from pathlib import Path

lazy from snakemake import cli

from hemobench.config.load import load_config
from hemobench.errors import InputError
from hemobench.files import HOME, MANUSCRIPT
from hemobench.jobs import workers
from hemobench.jobs.locking import only_run
from hemobench.jobs.provenance import ARCHIVE, BRIEF

NEEDED_BY_ANY_RUN = ("hemobench.jobs.tasks.results", "hemobench.reporting.figures")


def run(folder: Path, cores: str, extra: Sequence[str] = ()) -> int:
    """Return the exit status. Snakemake's logger has given the cause of any failure."""
    gc.set_threshold(workers.OBJECTS_BETWEEN_COLLECTIONS)
    studies = load_config(folder / "config.yaml").studies
    before = {brief: brief.stat().st_mtime_ns for brief in folder.glob(BRIEF.format(study="*"))}
    with only_run(folder), chdir(folder):
        for _ in range(1 if cores == "1" else 2):  # They import while Snakemake itself does.
            workers.add_warm_worker(*NEEDED_BY_ANY_RUN)
        try:
            if not _snakemake(cores, extra):
                return 1
        finally:
            workers.stop_workers()

    for name, study in studies.items():
        brief = folder / BRIEF.format(study=name)
        is_new = brief.exists() and brief.stat().st_mtime_ns != before.get(brief)
        # With options of its own, Snakemake may have left a report out of date.
        if is_new or (study.default and list(extra) in ([], ["publish"])):
            print(f"\n{brief.read_text(encoding='utf-8')}")
            print(f"The report: {folder / 'results' / name / 'report.html'}")
            print(f"For Word: {folder / 'results' / name / MANUSCRIPT}")
    if "publish" in extra and (archive := folder / ARCHIVE).exists():
        print(f"The archive: {archive}")
    return 0


def _snakemake(cores: str, extra: Sequence[str]) -> bool:
    """Run the workflow in the working folder, and say whether it succeeded."""
    words = ["--snakefile", str(HOME / "workflow/Snakefile"), "--configfile", "config.yaml"]
    words += ["--logger", "hemobench", "--cores", cores, *extra]
    try:
        with redirect_stderr(io.StringIO()) as said:  # It announces the profile that it found.
            parser, arguments = cli.parse_args(words)
    except SystemExit as stop:
        if not stop.code:  # as after --help
            raise
        cause = said.getvalue().rpartition("error: ")[2].strip()
        raise InputError(f"Snakemake refused its options: {cause}") from None
    except Exception as error:  # Each option's parser has errors of its own.
        raise InputError(f"Snakemake refused its options: {error}") from None
    with _passing_on_ctrl_c():
        return cli.args_to_api(arguments, parser)


@contextmanager
def _passing_on_ctrl_c() -> Iterator[None]:
    """Snakemake catches the interruption to tidy up, and would report it as a mere failure."""
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        workers.stop_workers()
        raise KeyboardInterrupt

    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if interrupted:
        raise KeyboardInterrupt
