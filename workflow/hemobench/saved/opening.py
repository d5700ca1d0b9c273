"""Opening a model file. Nothing is built from it but the fixed list, unless it is trusted."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import skops.io
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from hemobench.data.formats.sheet import MAX_BYTES
from hemobench.errors import InputError, listed
from hemobench.models.trusted import trusted_types
from hemobench.own_code import PREFIX, offer
from hemobench.saved.booster_integrity import validate_boosters
from hemobench.saved.card import FORMAT, Card
from hemobench.saved.contents import Pickled, infer_holds_training_rows, own_code_in, strangers_in
from hemobench.saved.frame_reader import get_fitted_steps, prepend_reader
from hemobench.saved.integrity import IntegrityError, validate_arrays


@dataclass(frozen=True)
class SavedModel:
    pipeline: Pipeline
    card: Card
    was_trusted: bool = False
    """Whether it holds types beyond the fixed list."""


def load_model(path: Path, trust: bool = False) -> SavedModel:
    """Open a model of any format so far, or say why it can't be opened.

    With ``trust``, any type is built, and code that the file carries is run.
    """
    schema, version = _read_schema(path)
    if version > FORMAT:
        raise InputError(f"'{path.name}' has format {version}. Upgrade hemobench to open it.")
    try:
        strangers = strangers_in(path) if trust else []
        for file in own_code_in(path) if trust else ():
            offer(file)
        validate_boosters(path, schema)
        pipeline = skops.io.load(path, trusted=[*trusted_types(), *strangers])
        pipeline.steps = [
            (name, step.step() if isinstance(step, Pickled) else step)
            for name, step in get_fitted_steps(pipeline)
        ]
        validate_arrays(pipeline)
        card = Card.model_validate(pipeline.hemobench_) if version > 1 else _migrate(pipeline)
    except skops.io.exceptions.UntrustedTypesFoundException:
        names = [file.name for file in own_code_in(path)]
        names += [name for name in strangers_in(path) if not name.startswith(PREFIX)]
        raise InputError(
            f"'{path.name}' is not opened, since it holds {listed(names)}, beyond hemobench's "
            "fixed list. That can run code, so pass --trust only if you would run a script from "
            "its author."
        ) from None
    except (zipfile.BadZipFile, zlib.error, IntegrityError) as error:
        raise InputError(
            f"'{path.name}' is damaged: {error}. Copy it again, or rerun the study that saved it."
        ) from None
    except Exception as error:  # Any of the libraries that rebuild the model can fail.
        cause = f"{type(error).__name__}: {error}"
        raise InputError(
            f"'{path.name}' can't be rebuilt with the libraries installed. {cause}"
        ) from None
    card.holds_training_rows = infer_holds_training_rows(pipeline, card.holds_training_rows)
    if strangers and card.holds_training_rows == "no":
        card.holds_training_rows = "unknown"
    pipeline.hemobench_["holds_training_rows"] = card.holds_training_rows
    pipeline.steps = prepend_reader(pipeline.steps, card.dictionary)
    return SavedModel(pipeline, card, bool(strangers))


def _read_schema(path: Path) -> tuple[dict[str, Any], int]:
    """Return the archive's skops schema and format number, without building any object."""
    if not path.is_file():
        raise InputError(f"There is no model file '{path}'.")
    with path.open("rb") as file:
        is_archive = file.read(2) == b"PK"
    not_ours = InputError(f"'{path.name}' is not a model saved by hemobench.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > 2 * MAX_BYTES:
                raise InputError(f"'{path.name}' unpacks to more than 2 GB, which is the limit.")
            contents = archive.read("schema.json")
    except (zipfile.BadZipFile, zlib.error) as error:
        damaged = InputError(f"'{path.name}' is damaged, or was not copied whole: {error}.")
        raise (damaged if is_archive else not_ours) from None
    except KeyError:
        raise not_ours from None
    try:
        schema = json.loads(contents)
        card = schema["content"]["content"]["hemobench_"]["content"]
        return schema, int(card["format"]["content"])
    except KeyError, TypeError, ValueError, RecursionError:
        raise not_ours from None


def _migrate(pipeline: Pipeline) -> Card:
    """Give a format 1 model what format 2 adds. Whatever it could score, it scores the same."""
    classifier = pipeline[-1]
    pipeline["encode"].gaps = get_tags(classifier).input_tags.allow_nan
    return Card.from_format_1(pipeline.hemobench_, classifier.holds_training_rows)
