"""What describes a built-in cohort."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name

from hemobench.config.cohort import CohortConfig, PublicFile
from hemobench.registry import COHORTS
lazy from hemobench.data.table import Table


@dataclass(frozen=True)
class Download:
    """A public file, pinned by its checksum."""

    path: str
    """Its place in a data folder."""
    sha256: str
    urls: tuple[str, ...]
    kaggle: str | None = None
    """A Kaggle dataset that holds a file of the same name, which is tried before the URLs."""


@dataclass(frozen=True)
class Source:
    """A cohort's files, how they become one table, and what a reader must be told."""

    load: Callable[..., Table] | None
    """Takes the files' paths, in order. Without it, the one file is read as a user's would be."""
    credit: str
    files: tuple[Download, ...] = ()
    limits: tuple[str, ...] = ()
    simulated: bool = False


def on_github(repository: str, commit: str, path: str) -> tuple[str]:
    return (f"https://raw.githubusercontent.com/{repository}/{commit}/{path}",)


def get_source(config: CohortConfig) -> Source | None:
    """None for the user's own file."""
    if not isinstance(public := config.source, PublicFile):
        return resolve_name(COHORTS[public]) if public else None
    return Source(None, public.credit, (_download(public),))


def downloads_of(config: CohortConfig) -> list[Download]:
    """The cohort's files, and then the external patients'."""
    source, external = get_source(config), config.external and config.external.source
    return [*(source.files if source else ()), *([_download(external)] if external else ())]


def _download(file: PublicFile) -> Download:
    return Download(file.path, file.sha256, (file.url,))
