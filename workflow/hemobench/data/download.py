"""Getting a pinned public file: from a local folder, then Kaggle, then a mirror."""

import os
import shutil
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path

from loky import ProcessPoolExecutor
lazy import kagglehub
lazy import pooch

from hemobench.data.sources import Download
from hemobench.errors import InputError
from hemobench.files import replacing, sha256

BY_HAND = Path("resources/data")
DEADLINE = 60.0
"""The seconds that one source gets."""
Getter = Callable[[str, Path], None]


def fetch(file: Download, out: Path, deadline: float = DEADLINE) -> None:
    """Write ``out`` from the first source that gives the pinned checksum, or write nothing."""
    folders = [Path(folder) for folder in (os.environ.get("HEMOBENCH_DATA"), BY_HAND) if folder]
    sources: dict[str, Callable[[Path], object]] = {
        str(folder / file.path): partial(shutil.copyfile, folder / file.path) for folder in folders
    }
    if file.kaggle:
        sources[f"Kaggle, {file.kaggle}"] = partial(_within, deadline, _from_kaggle, file.kaggle)
    sources |= {url: partial(_within, deadline, _from_url, url) for url in file.urls}

    failures = []
    for name, get in sources.items():
        try:
            with replacing(out) as draft:
                get(draft)
                if sha256(draft) != file.sha256:
                    raise OSError("it is not the expected file: its checksum differs")
            return
        except OSError as error:
            failures.append(f"  {name}: {error.strerror or error}")
    raise InputError(
        "\n".join(
            [
                f"Could not get {file.path}.",
                *failures,
                f"Download it by hand and put it at {(BY_HAND / file.path).resolve()}",
                f"Its SHA-256 is {file.sha256}.",
            ]
        )
    )


def _within(deadline: float, get: Getter, origin: str, out: Path) -> None:
    """Download in a process of its own, which is the one sure way to end one that stalls."""
    process = ProcessPoolExecutor(1)
    try:
        failure = process.submit(_failure_of, get, origin, out).result(deadline)
    except TimeoutError:
        failure = f"no complete answer in {deadline:g} seconds"
    finally:
        process.shutdown(kill_workers=True)
    if failure:
        raise OSError(failure)


def _failure_of(get: Getter, origin: str, out: Path) -> str | None:
    try:
        with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
            get(origin, out)
    except Exception as error:  # Each library has errors of its own.
        return f"{type(error).__name__}: {error}".splitlines()[0][:200]
    return None


def _from_kaggle(dataset: str, out: Path) -> None:
    shutil.move(kagglehub.dataset_download(dataset, out.name, output_dir=f"{out}.kaggle"), out)


def _from_url(url: str, out: Path) -> None:
    pooch.HTTPDownloader()(url, str(out), None)
