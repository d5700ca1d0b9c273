from hemobench.files import read_items
from hemobench.jobs.job import Job
from hemobench.reporting import reference
from hemobench.reporting.archive import write_archive


def publish(job: Job) -> None:
    cohorts, given = [cohort.public_config for cohort in read_items(*job.input.cohorts)], job.params
    write_archive(job.output.archive, given.config, given.checksums, cohorts, given.versions)


def verify(job: Job) -> None:
    print(reference.verify(job.input.folders, **job.params.tolerance), flush=True)


def update_reference(job: Job) -> None:
    reference.update_reference(job.input.folders)
