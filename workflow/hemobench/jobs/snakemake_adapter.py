"""Make Snakemake rerun jobs by their provenance records. This uses Snakemake's internals.

Its own triggers can't tell whose file an output is: they compare modification times, and metadata
that is stored apart from the results and holds no output's checksum.
"""

from functools import partial
from pathlib import Path
from typing import Any

from snakemake.io import Mtime

from hemobench.jobs.checksums import ChecksumCache
from hemobench.jobs.job import Job
from hemobench.jobs.provenance import find_stale_jobs


def install_rerun_trigger(workflow: Any, cache: ChecksumCache) -> None:
    """Replace the rerun triggers of the DAG that workflow builds once the Snakefile is parsed."""
    prepare_dag = workflow._prepare_dag

    def prepare_dag_with_trigger(*args: Any, **kwargs: Any) -> None:
        _remove_metadata_link()
        prepare_dag(*args, **kwargs)
        workflow.dag_settings.rerun_triggers = frozenset()
        dag = workflow.dag
        dag.update_needrun = partial(_update_needrun, dag, dag.update_needrun, cache)

    workflow._prepare_dag = prepare_dag_with_trigger


async def _update_needrun(
    dag: Any, update_needrun: Any, cache: ChecksumCache, **kwargs: Any
) -> None:
    """Force the stale jobs, then let Snakemake add missing outputs and the user's forced jobs."""
    dag_jobs = [job for level in dag.toposorted() for job in level if job.output]
    stale_jobs = find_stale_jobs([_convert_job(job) for job in dag_jobs], cache)
    cache.save_entries()
    dag.forcefiles.update(
        str(path) for job in stale_jobs for path in job.output_paths if path.exists()
    )

    # Give every file the same mtime for this call, so that no input is newer than an output.
    mtimes = dag.workflow.iocache.mtime
    files = {file for job in dag_jobs for file in (*job.input, *job.output)}
    mtimes.update(dict.fromkeys(files, Mtime(local=1)))
    await update_needrun(**kwargs)
    for file in files:
        del mtimes[file]


def _convert_job(dag_job: Any) -> Job:
    names = ("wildcards", "input", "output", "params", "log")
    scope = {name: getattr(dag_job, name) for name in names}
    return Job.of(scope | {"rule": dag_job.rule.name}, own_files={})


def _remove_metadata_link() -> None:
    """Remove the link into 'results' that 0.2.0 made. Snakemake fails if its target is deleted."""
    link = Path(".snakemake/metadata")
    if link.is_symlink():
        link.unlink()
