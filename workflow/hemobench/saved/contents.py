"""What a model file holds: its types, and any code of the user's own that they come from."""

import re
import zipfile
from pathlib import Path
from typing import Any

import cloudpickle
import skops.io
from sklearn.pipeline import Pipeline

from hemobench import own_code
from hemobench.models.trusted import KEEP_NO_ROWS, KEEP_ROWS, trusted_types
from hemobench.saved.card import HoldsRows
from hemobench.saved.integrity import get_type_name, iterate_objects

CODE = "own_code/"


class Pickled:
    """A step that skops can't store, such as one that keeps a pandas table.

    This type is not on the fixed list, so its file opens only on trust.
    """

    def __init__(self, step: Any) -> None:
        self.data = cloudpickle.dumps(step)

    def step(self) -> Any:
        return cloudpickle.loads(self.data)


def strangers_in(path: Path) -> list[str]:
    """The types beyond the fixed list. Nothing is built to find them."""
    return sorted(set(skops.io.get_untrusted_types(file=path)) - set(trusted_types()))


def add_own_code(path: Path) -> None:
    with zipfile.ZipFile(path, "a") as archive:
        contents = b"".join(map(archive.read, archive.namelist()))
        modules = map(
            bytes.decode, re.findall(rb"%b[0-9a-f]{16}" % own_code.PREFIX.encode(), contents)
        )
        for file in own_code.offered(modules):
            archive.writestr(zipfile.ZipInfo(f"{CODE}{file.module}/{file.name}"), file.source)


def own_code_in(path: Path) -> list[own_code.OwnFile]:
    with zipfile.ZipFile(path) as archive:
        names = (name for name in archive.namelist() if name.startswith(CODE))
        return [own_code.OwnFile(Path(name).name, archive.read(name)) for name in names]


def infer_holds_training_rows(pipeline: Pipeline, declared: HoldsRows) -> HoldsRows:
    """Return 'yes', 'no' or 'unknown' from the types of all the objects in ``pipeline``.

    ``declared`` is the classifier's or the file's own answer. The types overrule it, since a step
    may hold trees too, and formats 1 and 2 declare 'no' for tree ensembles.
    """
    type_names = {get_type_name(type(item)) for item, _ in iterate_objects(pipeline)}
    if any(name.startswith(KEEP_ROWS) for name in type_names):
        return "yes"
    if declared == "unknown" and all(name.startswith(KEEP_NO_ROWS) for name in type_names):
        return "no"
    return declared
