"""The versions of the code from outside hemobench that a stage runs."""

from functools import cache
from importlib import metadata
from importlib.util import find_spec
from typing import Any

from hemobench import own_code
from hemobench.config.code_paths import modules_in, own_files_in
from hemobench.files import sha256

ALREADY_RECORDED = {"hemobench", "imblearn", "numpy", "scipy", "sklearn", "xgboost"}


def own_checksums(settings: Any) -> dict[str, str]:
    """Of each of the user's own files that some settings name."""
    return {path: own_code.read(path).checksum for path in own_files_in(settings)}


def library_versions(settings: Any) -> dict[str, str]:
    """Of each further library that they name. A loose module counts by its content."""
    versions = {}
    for module in sorted(
        {name.partition(".")[0] for name in modules_in(settings)} - ALREADY_RECORDED
    ):
        if distributions := _distributions().get(module):
            versions[distributions[0]] = metadata.version(distributions[0])
        elif (spec := find_spec(module)) and spec.has_location:
            versions[module] = sha256(str(spec.origin))
    return versions


_distributions = cache(metadata.packages_distributions)
