"""The versions of Python and of the libraries that results depend on."""

import platform
import re
from collections.abc import Iterable
from functools import cache
from importlib import metadata

DRAWING = {"fonttools", "jinja2", "matplotlib", "pillow", "python-docx"}
TOOLS = {"kagglehub", "loky", "pooch", "snakemake", "tqdm"}
"""These fetch files and run jobs, and shape no result."""


@cache
def get_versions() -> dict[str, str]:
    """Return the versions of Python, hemobench and its installed dependencies."""
    needed = [line for line in metadata.requires("hemobench") or () if "extra ==" not in line]
    names = sorted({"hemobench", *(re.split(r"[^\w-]", line)[0] for line in needed)})
    installed = {name: _find_distribution(name) for name in names}
    libraries = {name: each.version for name, each in installed.items() if each}
    return {"python": platform.python_version(), **libraries}


def _find_distribution(name: str) -> metadata.Distribution | None:
    return next(iter(metadata.distributions(name=name)), None)


def get_computing_versions() -> dict[str, str]:
    """Return the versions of the packages that can affect a numerical result."""
    return _select_versions(get_versions().keys() - DRAWING - TOOLS)


def get_drawing_versions() -> dict[str, str]:
    return _select_versions(DRAWING)


def _select_versions(names: Iterable[str]) -> dict[str, str]:
    return {name: get_versions()[name] for name in sorted(names)}
