"""Record the content that each job read and wrote, and find the jobs whose record is outdated.

A record holds checksums and no timestamps. It is therefore valid wherever it is copied with the
same settings and files, and invalid beside any others.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, ValidationError
lazy from tqdm import tqdm

from hemobench.errors import listed
from hemobench.files import MANUSCRIPT, is_edited, replacing
from hemobench.jobs.checksums import ChecksumCache
from hemobench.jobs.exports import export_files, get_export_directory, remove_exports
from hemobench.jobs.job import Job
from hemobench.wording import counted

RECORD_DIRECTORY = "_provenance"
"""No study's name can begin with an underscore."""
ARCHIVE = Path("results/hemobench-results.zip")
BRIEF = "results/{study}/stages/brief.txt"
"""A study's warnings and its main result, which ``hemobench run`` ends by printing."""


class JobRecord(BaseModel):
    """What one job was given, and what it wrote."""

    settings_digest: str
    """The digest of the rule's name, paths and params. The params include code and versions."""
    input_checksums: dict[Path, str | None] = {}
    output_checksums: dict[Path, str | None] = {}
    export_checksums: dict[str, str] = {}
    """By file name, within the export directory."""


@contextmanager
def record_job(job: Job, cache: ChecksumCache) -> Iterator[None]:
    """Remove the job's previous exports. If the block succeeds, record and export its outputs."""
    output_directory = job.output_directory
    if output_directory and (previous := load_record(job)):
        export_directory = get_export_directory(output_directory)
        _report_backups(remove_exports(export_directory, previous.export_checksums))
    input_checksums = {path: cache.get_checksum(path) for path in job.input_paths}
    yield
    if not job.output_paths or _get_pinned_checksum(job):
        return
    record = JobRecord(
        settings_digest=_compute_settings_digest(job),
        input_checksums=input_checksums,
        output_checksums={path: cache.get_checksum(path) for path in job.output_paths},
        export_checksums=cache.get_file_checksums(output_directory) if output_directory else {},
    )
    # Write the record first, so that a killed run leaves no export that the record omits.
    with replacing(_get_record_path(job)) as temporary_path:
        temporary_path.write_text(record.model_dump_json(indent=2), encoding="utf-8")
    if output_directory:
        _report_backups(export_files(output_directory))


def load_record(job: Job) -> JobRecord | None:
    """Return the job's record, or None if it is missing or corrupt."""
    if checksum := _get_pinned_checksum(job):
        return JobRecord(
            settings_digest=_compute_settings_digest(job),
            output_checksums={job.output.file: checksum},
        )
    try:
        return JobRecord.model_validate_json(_get_record_path(job).read_bytes())
    except FileNotFoundError, ValidationError:
        return None


def find_stale_jobs(jobs: list[Job], cache: ChecksumCache) -> list[Job]:
    """Return the jobs that have no matching record. jobs must be in topological order.

    An input is compared with its producer's record, so a deleted intermediate file makes no job
    stale, while a stale job makes all of its descendants stale.
    """
    expected_checksums: dict[Path, str | None] = {}
    stale_jobs = []
    for job in jobs:
        input_checksums = {
            path: expected_checksums[path]
            if path in expected_checksums
            else cache.get_checksum(path)
            for path in job.input_paths
        }
        record = load_record(job)
        if (
            record
            and record.settings_digest == _compute_settings_digest(job)
            and record.input_checksums == input_checksums
            and _has_recorded_outputs(job, record, cache)
        ):
            expected_checksums |= record.output_checksums
        else:
            expected_checksums |= dict.fromkeys(job.output_paths)
            stale_jobs.append(job)
    return stale_jobs


def _has_recorded_outputs(job: Job, record: JobRecord, cache: ChecksumCache) -> bool:
    """Compare the outputs that exist, and every export. Snakemake handles missing outputs."""
    for path in job.output_paths:
        if path.name == MANUSCRIPT and is_edited(path):
            continue  # The user's draft stays in place, and 'publish' rejects it.
        if cache.get_checksum(path) not in (None, record.output_checksums.get(path)):
            return False
    if not job.output_directory:
        return True
    export_directory = get_export_directory(job.output_directory)
    return all(
        cache.get_checksum(export_directory / name) == checksum
        for name, checksum in record.export_checksums.items()
    )


def _get_pinned_checksum(job: Job) -> str | None:
    """Return a download's checksum. It needs no stored record, as 'check' also downloads."""
    return job.params.file["sha256"] if job.rule == "download" else None


def _compute_settings_digest(job: Job) -> str:
    settings = repr((job.rule, job.input, job.output, job.params))
    return hashlib.sha256(settings.encode()).hexdigest()


def _get_record_path(job: Job) -> Path:
    """Mirror the job's log path, with RECORD_DIRECTORY in place of 'logs'."""
    parts = list(job.log.with_suffix(".json").parts)
    parts[parts.index("logs")] = RECORD_DIRECTORY
    return Path(*parts)


def _report_backups(backups: list[Path]) -> None:
    if backups:
        tqdm.write(  # Keep the message off the progress bar's line.
            f"Moved {counted(len(backups), 'file')} with the name of an output, but not its "
            f"recorded content, to {listed(map(str, backups))}."
        )
