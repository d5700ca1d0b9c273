from snakemake.exceptions import WorkflowError

from hemobench.config.component import step_kind
from hemobench.config.load import AUDITS, PAGE_RULE, PIPELINE_RULE
from hemobench.config.plan import DECLARED
from hemobench.config.yaml_loader import load_yaml
from hemobench.errors import InputError
from hemobench.files import MANUSCRIPT, keep_if_edited
from hemobench.jobs import provenance
from hemobench.jobs.checksums import ChecksumCache
from hemobench.jobs.job import Job
from hemobench.jobs.locking import clear_dead_locks
from hemobench.jobs.logs import record_failure
from hemobench.jobs.project import (
    DOWNLOADS,
    Project,
    code,
    fitting_code,
    parent,
    reporting_code,
)
from hemobench.jobs.snakemake_adapter import install_rerun_trigger
from hemobench.jobs.versions import get_computing_versions, get_drawing_versions, get_versions
from hemobench.jobs.workers import call_in_worker, stop_workers
from hemobench.registry import STEPS

PARTS = "results/{study}/stages/{folder}/parts.pkl.zst"
FITS = "results/{study}/stages/{folder}/fits.pkl.zst"
VARIANT = "(-[0-9a-f]{6})?"

FITTING = fitting_code()


def without_traceback(action, *arguments):
    """Show a user's mistake as a message, with no traceback."""
    try:
        return action(*arguments)
    except InputError as error:
        raise SystemExit(f"Error: {error}") from None


for file in workflow.overwrite_configfiles or ():
    without_traceback(load_yaml, Path(file))
beside = Path(workflow.overwrite_configfiles[-1]).parent if workflow.overwrite_configfiles else None
project = without_traceback(Project, config, beside)
checksums = {study: without_traceback(project.checksums, study) for study in project.studies}
own_code = {study: without_traceback(project.own_code, study) for study in project.studies}
checksum_cache = ChecksumCache(Path(".snakemake/checksums.json"))

if workflow.is_main_process:
    clear_dead_locks(Path(".snakemake"))
    install_rerun_trigger(workflow, checksum_cache)


wildcard_constraints:
    study="|".join(project.studies),


def perform(task, scope):
    """Run a rule's function from hemobench.jobs.tasks, given the names in its run block."""
    job = Job.of(scope, own_code)
    if job.study:
        provenance.ARCHIVE.unlink(missing_ok=True)  # It would no longer match the results.
    try:
        with provenance.record_job(job, checksum_cache):
            if cause := call_in_worker("hemobench.jobs.logs:run_logged", task, job):
                raise WorkflowError(cause)
    except (InputError, OSError) as error:
        record_failure(job.log, str(error))
        raise WorkflowError(str(error)) from None


def lift_idle_rate_limit():
    """To keep its default of 100 new jobs a second, Snakemake starts a timer for each job that
    renews itself. They come to a tenth of a core, and a second at the end. A stricter limit stays.
    """
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if limit and limit.max_jobs / limit.timespan >= 100:
        workflow.scheduler.job_rate_limiter = None


def check_before_any_job():
    """A job that fails loses its earlier outputs, so a table that is to be read is checked first,
    as is a pipeline that is to be fitted.
    """
    at_risk = [
        job.wildcards.study
        for job in workflow.dag.needrun_jobs()
        if job.name in ("filter", "label_rows") or DECLARED in job.wildcards.get("folder", "")
    ]
    for study in dict.fromkeys(at_risk):
        if project.studies[study].cohort.file:
            check = ("hemobench.jobs.tasks.cohort:refusal", project.described(study))
            if cause := without_traceback(call_in_worker, *check):
                raise SystemExit(f"Error: {cause}")


def print_config_warnings():
    """Warn about each study that is about to be evaluated."""
    for job in workflow.dag.needrun_jobs():
        if job.name == "summarise":
            for warning in project.studies[job.wildcards.study].warn_of_omitted_families():
                print(f"{job.wildcards.study}: {warning}", flush=True)


def keep_edited_manuscripts():
    """Snakemake deletes a job's earlier outputs."""
    for job in workflow.dag.needrun_jobs():
        if job.name == "write_report" and (said := keep_if_edited(Path(job.output.manuscript))):
            print(said, flush=True)


def public_files(wildcards):
    return list(project.public_files(wildcards.study))


def cohort_config(wildcards):
    return project.studies[wildcards.study].cohort.model_dump(mode="json")


def study_config(wildcards):
    return project.described(wildcards.study)


def paper_digest(wildcards):
    return project.paper(wildcards.study)


def input_checksums(wildcards):
    return checksums[wildcards.study]


def stage_settings(wildcards):
    return project.stage(wildcards.study, wildcards.folder)


def outside_code(wildcards):
    return project.outside_code(wildcards.study, wildcards.folder)


def parts_before(wildcards):
    return PARTS.format(study=wildcards.study, folder=parent(wildcards.folder))


def fitted(study, folders):
    """The parts and the fits of some families' folders."""
    return {
        "parts": expand(PARTS, study=study, folder=map(parent, folders)),
        "fits": expand(FITS, study=study, folder=folders),
    }


def headline_fits(wildcards):
    runs = project.plans[wildcards.study].headline_runs
    return fitted(wildcards.study, [run.folder for run in runs])


def final_fits(wildcards):
    return fitted(wildcards.study, list(project.plans[wildcards.study].finals.values()))


def outputs_of(studies):
    pages = [
        PAGE.format(study=name, page=page)
        for name in studies
        for page in project.studies[name].pages
    ]
    return expand(STUDY_OUTPUTS, study=studies) + pages


def evaluations(wildcards):
    folders = [run.folder for run in project.plans[wildcards.study].runs]
    return expand(rules.evaluate.output, study=wildcards.study, folder=folders)
