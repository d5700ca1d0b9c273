"""One archive for Zenodo or a journal. The same results give the same bytes."""

import hashlib
import json
import zipfile
from pathlib import Path, PurePath
from typing import Any

import yaml

from hemobench.config.code_paths import with_file_names
from hemobench.config.study import Study
from hemobench.errors import InputError
from hemobench.files import HOME, MANUSCRIPT, is_edited, replacing

PUBLIC = ("tables/*.csv", "tables/*.tex", "figures/*.pdf", "figures/*.png", "*/captions.txt")
"""Patterns under a study's ``stages``, where its outputs are not mixed with the user's files."""


WITHHOLDING = """\
# Text that under five patients share is withheld from this config. 'unlisted' stands for the rare
# categories. If anything else must be restored before a rerun, `hemobench check` names it.
"""


def write_archive(
    path: Path,
    config: dict[str, Any],
    checksums: dict[str, dict[str, str]],
    cohorts: list[dict[str, Any]],
    versions: dict[str, str],
) -> None:
    """Pack the studies that ``checksums`` names, from the folder that ``path`` lies in.

    ``cohorts`` has each one's cohort as it may be published, which takes the config's place.
    """
    studies = {
        name: _without_paths(config["studies"][name] | {"cohort": cohort})
        for name, cohort in zip(checksums, cohorts, strict=True)
    }
    inputs = {
        study: {PurePath(file).name: digest for file, digest in files.items()}
        for study, files in checksums.items()
    }
    texts = {
        "config.yaml": WITHHOLDING
        + yaml.safe_dump(
            config | {"format": 2, "studies": studies, "audits": False},
            sort_keys=False,
            allow_unicode=True,
        ),
        "inputs.json": json.dumps(inputs, indent=2, ensure_ascii=False) + "\n",
        "versions.txt": _requirements(versions),
    }
    members = {name: text.encode() for name, text in texts.items()}
    members["CITATION.cff"] = (HOME / "CITATION.cff").read_bytes()
    for study in studies:
        if is_edited(manuscript := path.parent / study / MANUSCRIPT):
            raise InputError(
                f"{manuscript} has been edited, and the archive takes only what the run wrote. "
                "Move your draft out of that folder, and run this again."
            )
        pages = [f"{page}.html" for page in ("report", *Study(**config["studies"][study]).pages)]
        sources = {
            path.parent / study: (*pages, MANUSCRIPT),
            path.parent / study / "stages": PUBLIC,
        }
        for directory, patterns in sources.items():
            for file in sorted(file for pattern in patterns for file in directory.glob(pattern)):
                members[f"{study}/{file.relative_to(directory).as_posix()}"] = file.read_bytes()
    sums = (f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in members.items())
    members["SHA256SUMS"] = "".join(sums).encode()

    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, data in members.items():
            entry = zipfile.ZipInfo(name)  # dated 1980, whenever it is made
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)


def _without_paths(study: dict[str, Any]) -> dict[str, Any]:
    for holder in (study["cohort"], study["cohort"]["external"]):
        for key in ("file", "outcomes"):
            if holder and holder[key]:
                holder[key] = PurePath(holder[key]).name
    return with_file_names(study)


def _requirements(versions: dict[str, str]) -> str:
    lines = [
        f"{name}=={version}\n" for name, version in sorted(versions.items()) if name != "python"
    ]
    return f"# Python {versions['python']}\n" + "".join(lines)
