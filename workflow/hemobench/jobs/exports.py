"""Copy a job's output directory into a directory that may also hold the user's files.

Snakemake deletes a ``directory()`` output whole, so a rule writes ``STUDY/stages/tables``, and
its files are exported to ``STUDY/tables``. There, a file is deleted only if its checksum shows
that hemobench wrote it. Any other file that has an output's name is moved to ``STUDY/replaced``.
"""

import filecmp
from itertools import chain, count
from pathlib import Path

from hemobench.files import replacing, sha256
from hemobench.jobs.checksums import list_files

REPLACED_DIRECTORY = "replaced"
CAPTIONS_FILE = "captions.txt"


def get_export_directory(output_directory: Path) -> Path:
    """
    >>> get_export_directory(Path("results/study/stages/tables")).as_posix()
    'results/study/tables'
    """
    return output_directory.parents[1] / output_directory.name


def remove_exports(export_directory: Path, recorded_checksums: dict[str, str]) -> list[Path]:
    """Delete the previous run's files. Back up those that have changed, and return the backups."""
    backups = []
    for path in list_files(export_directory):
        if path.name not in recorded_checksums:
            continue
        if sha256(path) == recorded_checksums[path.name]:
            path.unlink()
        else:
            backups.append(_move_to_backup(path))
    return backups


def export_files(output_directory: Path) -> list[Path]:
    """Copy each file to the export directory, and return the backups of the files replaced."""
    export_directory = get_export_directory(output_directory)
    export_directory.mkdir(exist_ok=True)
    sources = {path.name: path for path in list_files(output_directory)}
    captioned_names = _read_captioned_names(export_directory, sources)
    backups = []
    for name in sorted(sources.keys() | captioned_names):
        target, source = export_directory / name, sources.get(name)
        if target.exists() and not (source and filecmp.cmp(source, target, shallow=False)):
            backups.append(_move_to_backup(target))
        if source:
            with replacing(target) as temporary_path:
                source.copy(temporary_path)
    return backups


def _read_captioned_names(export_directory: Path, sources: dict[str, Path]) -> set[str]:
    """Return the names of unrecorded outputs, such as another study's, from their captions."""
    captions_path = export_directory / CAPTIONS_FILE
    if not captions_path.is_file():
        return set()
    captions = captions_path.read_text(encoding="utf-8", errors="replace").splitlines()
    stems = {caption.partition(": ")[0] for caption in captions}
    suffixes = {path.suffix for name, path in sources.items() if name != CAPTIONS_FILE}
    files = list_files(export_directory)
    return {path.name for path in files if path.stem in stems and path.suffix in suffixes}


def _move_to_backup(path: Path) -> Path:
    backup = path.parents[1] / REPLACED_DIRECTORY / path.parent.name / path.name
    backup.parent.mkdir(parents=True, exist_ok=True)
    numbered = (backup.with_stem(f"{backup.stem}-{number}") for number in count(2))
    return path.move(next(name for name in chain([backup], numbered) if not name.exists()))
