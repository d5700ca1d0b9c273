"""A config as the rules see it: which files each job reads, and what else it depends on."""

from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from hemobench.config.load import Config, parse_config
from hemobench.config.paper import PAPERS, audited_papers
from hemobench.config.plan import Plan
from hemobench.data.sources import Download, downloads_of
from hemobench.errors import InputError
from hemobench.files import PACKAGE, digest, sha256
from hemobench.jobs.outside_code import library_versions, own_checksums

DOWNLOADS = "resources/downloads"
COMPONENTS = ("steps", "families")
REPORTING_MODULES = {
    "tables.py",
    "figures.py",
    "findings.py",
    "readings.py",
    "pages.py",
    "inputs.py",
}


@cache
def code(*subpackages: str) -> str:
    """A digest of library code, since Snakemake doesn't notice a change in what is imported."""
    return digest(*(PACKAGE / name for name in subpackages))


def fitting_code() -> str:
    """All that shapes a fit. A family's tables, figures and findings don't."""
    modules = sorted(file for name in COMPONENTS for file in (PACKAGE / name).rglob("*.py"))
    fitting = [file for file in modules if file.name not in REPORTING_MODULES]
    return code("stages", "models", "tuning", "stats", "registry.py", "own_code.py") + digest(
        *fitting
    )


def reporting_code() -> str:
    return code("reporting", "evaluation", *COMPONENTS)


class Project:
    def __init__(self, config: Config | dict[str, Any], folder: Path | None = None) -> None:
        self.config = config if isinstance(config, Config) else parse_config(config, folder)
        self.studies = self.config.studies
        self.plans = {name: Plan(study, self.config.seed) for name, study in self.studies.items()}

    @property
    def defaults(self) -> list[str]:
        return [name for name, study in self.studies.items() if study.default]

    @property
    def audits(self) -> list[str]:
        return audited_papers() if self.config.audits else []

    @property
    def published(self) -> list[str]:
        """The default studies, and any other that has been run."""
        ran = [name for name in self.studies if Path(f"results/{name}/report.html").exists()]
        return [name for name in self.studies if name in self.defaults + ran]

    def public_files(self, study: str) -> dict[str, Download]:
        files = downloads_of(self.studies[study].cohort)
        return {f"{DOWNLOADS}/{file.path}": file for file in files}

    def download(self, path: str) -> Download:
        known = (self.public_files(study).get(f"{DOWNLOADS}/{path}") for study in self.studies)
        return next(filter(None, known))

    def checksums(self, study: str) -> dict[str, str]:
        """The SHA-256 of each input. A user's file counts by its content, not by its date."""
        own = {file: _checksum(file) for file in self.studies[study].cohort.files}
        return {file.path: file.sha256 for file in self.public_files(study).values()} | own

    def own_code(self, study: str) -> dict[str, str]:
        """The SHA-256 of each of the user's files of code."""
        return own_checksums(self.described(study))

    def stage(self, study: str, folder: str) -> dict[str, Any]:
        return self.plans[study].stages[folder].model_dump(mode="json")

    def outside_code(self, study: str, folder: str) -> dict[str, str]:
        """What a stage runs from outside hemobench."""
        stage = self.stage(study, folder)
        return own_checksums(stage) | library_versions(stage)

    def further_libraries(self) -> dict[str, str]:
        return library_versions([self.described(study) for study in self.published])

    def described(self, study: str) -> dict[str, Any]:
        return self.studies[study].model_dump(mode="json", exclude={"default", "repeats_per_job"})

    def paper(self, study: str) -> str:
        """A digest of what the study's paper reports."""
        name = self.studies[study].paper
        return digest(PAPERS / name) if isinstance(name, str) else ""


def _checksum(file: str) -> str:
    if not Path(file).is_file():
        raise InputError(f"There is no file '{file}'. A path is taken from the run's folder.")
    return sha256(file)


def parent(folder: str) -> str:
    return str(PurePosixPath(folder).parent)
