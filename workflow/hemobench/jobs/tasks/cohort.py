from typing import Any

from hemobench.config.cohort import CohortConfig
from hemobench.config.study import Demands, Study
from hemobench.data import rows
from hemobench.data.download import fetch
from hemobench.data.loading import load_tables
from hemobench.data.sources import Download
from hemobench.errors import InputError
from hemobench.files import read_item, write_csv, write_item
from hemobench.jobs.cohorts import checked_cohort, examine
from hemobench.jobs.job import Job


def refusal(study: dict[str, Any]) -> str | None:
    """Why a user's table can't be analysed, if it can't. It is asked before any job."""
    try:
        examine(Study(**study))
    except (InputError, OSError) as error:
        return str(error)
    return None


def download(job: Job) -> None:
    fetch(Download(**job.params.file), job.output.file)


def filter_rows(job: Job) -> None:
    config = CohortConfig(**job.params.cohort)
    tables = load_tables(config, job.input.files)
    cohort = checked_cohort(tables, config, Demands(**job.params.demands))
    write_item(job.output.cohort, cohort)
    write_item(job.output.origins, rows.origins_of(tables, cohort, config))
    write_csv(cohort.frame(), job.output.table)


def label_rows(job: Job) -> None:
    config, cohort = CohortConfig(**job.params.cohort), read_item(job.input.cohort)
    labelled = rows.with_subgroups(
        read_item(job.input.origins),
        lambda: load_tables(config, job.input.files)[0],
        cohort,
        job.params.subgroups,
    )
    write_item(job.output.rows, labelled)
    write_csv(rows.rows_file(labelled), job.output.table)
