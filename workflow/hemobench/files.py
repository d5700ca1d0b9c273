"""Reading and writing the project's own files."""

import hashlib
import pickle
import re
from collections.abc import Iterable, Iterator
from compression import zstd
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

lazy import pandas as pd

PACKAGE = Path(__file__).parent
HOME = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
"""The folder that holds ``workflow``, ``config`` and ``resources``, in a wheel or a checkout."""

MANUSCRIPT = "manuscript.docx"
UNEDITED = b"As hemobench wrote it"
"""The comment that ends a manuscript's archive. A word processor drops it when it saves."""

PathLike = str | Path


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a draft that takes the place of ``path`` only when the block ends without error."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".draft-") as folder:
        draft = Path(folder) / path.name
        yield draft
        draft.replace(path)


def is_edited(manuscript: Path) -> bool:
    return manuscript.is_file() and not manuscript.read_bytes().endswith(UNEDITED)


def keep_if_edited(manuscript: Path) -> str | None:
    """Move a manuscript that has been edited out of the way of a new one, and say so."""
    if not is_edited(manuscript):
        return None
    names = (manuscript.with_stem(f"{manuscript.stem}-edited-{number}") for number in count(1))
    kept = manuscript.rename(next(name for name in names if not name.exists()))
    return f"{manuscript} has been edited, so it is kept as {kept.name}."


def write_items(path: PathLike, items: Iterable[object]) -> None:
    """Cache a stream of objects, holding one in memory at a time. Pickle is for the cache alone."""
    with replacing(path) as draft, zstd.open(draft, "wb", level=1) as file:
        for item in items:
            pickle.dump(item, file, protocol=5)


def read_items(*paths: PathLike) -> Iterator[Any]:
    for path in paths:
        with zstd.open(path) as file:
            while file.peek(1):
                yield pickle.load(file)


def write_item(path: PathLike, item: object) -> None:
    write_items(path, [item])


def read_item(path: PathLike) -> Any:
    (item,) = read_items(path)
    return item


def write_csv(frame: pd.DataFrame, path: PathLike, float_format: str | None = None) -> None:
    """Write a table in which no header or text can run as a spreadsheet's formula."""
    safe = frame.rename(columns=_inert)
    for name, column in safe.select_dtypes(exclude=["number", "bool"]).items():
        safe[name] = column.map({value: _inert(value) for value in column.dropna().unique()})
    packing = (
        {"method": "gzip", "compresslevel": 3, "mtime": 0} if str(path)[-3:] == ".gz" else None
    )
    with replacing(path) as draft:
        safe.to_csv(
            draft, index=False, float_format=float_format, compression=packing, lineterminator="\n"
        )


def _inert(value: object) -> object:
    is_formula = isinstance(value, str) and re.match(r"[=@\t\r]|[-+](?![-+]*$|[\d.]+$)", value)
    return f"'{value}" if is_formula else value


def sha256(path: PathLike) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*paths: Path) -> str:
    """A short digest of what some files or folders hold, wherever they lie."""
    files = [file for path in paths for file in (path, *sorted(path.rglob("*"))) if file.is_file()]
    sums = "".join(sha256(file) for file in files if "__pycache__" not in file.parts)
    return hashlib.sha256(sums.encode()).hexdigest()[:16]
