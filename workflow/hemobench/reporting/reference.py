"""The reference results: comparing a run with them, and replacing them."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from hemobench.errors import InputError
from hemobench.wording import counted

TIMINGS = {"relative time"}
"""Columns that depend on the machine, and are not compared."""
MOST_LISTED = 40


def _reference(folder: Path) -> Path:
    """Map ``results/STUDY/stages/tables`` to ``results/reference/STUDY/tables``."""
    return folder.parents[2] / "reference" / folder.parents[1].name / folder.name


def update_reference(folders: list[Path]) -> None:
    for folder in folders:
        shutil.rmtree(_reference(folder), ignore_errors=True)
        shutil.copytree(
            folder, _reference(folder), ignore=shutil.ignore_patterns(".*", "*.tex", "*.pdf")
        )
        for picture in _reference(folder).glob("*.png"):
            with Image.open(picture) as printable:
                for_the_screen = printable.reduce(2)
            for_the_screen.save(picture)


def verify(folders: list[Path], absolute: float, relative: float) -> str:
    """Compare folders of tables with their references, and raise if anything differs."""
    faults, compared = [], 0
    for folder in folders:
        ours, theirs = (
            {file.name for file in side.glob("*.csv")} for side in (folder, _reference(folder))
        )
        if not theirs:
            faults.append(
                f"{folder.parents[1].name}: there is no reference. Make one with update_reference."
            )
            continue
        for name in sorted(ours | theirs):
            if name in ours & theirs:
                tables = (pd.read_csv(side / name) for side in (folder, _reference(folder)))
                found = list(_differences(*tables, absolute=absolute, relative=relative))
            else:
                found = ["only in this run" if name in ours else "only in the reference"]
            faults += [f"{folder.parents[1].name}/tables/{name}: {fault}" for fault in found]
        compared += len(ours)
    within = f"within {absolute:g} plus {relative:.1%} of each value"
    if faults:
        more = [f"and {len(faults) - MOST_LISTED} more"] if len(faults) > MOST_LISTED else []
        lines = [f"This run does not match the reference {within}.", *faults[:MOST_LISTED], *more]
        raise InputError("\n  ".join(lines))
    return f"All {compared} tables match the reference, {within}."


def _differences(
    ours: pd.DataFrame, theirs: pd.DataFrame, *, absolute: float, relative: float
) -> Iterator[str]:
    if list(ours) != list(theirs) or len(ours) != len(theirs):
        yield f"it has {ours.shape} rows and columns against {theirs.shape}, or other headers"
        return
    for name in ours.columns.difference(list(TIMINGS), sort=False):
        a, b = ours[name], theirs[name]
        same = (a == b) | (a.isna() & b.isna())
        if pd.api.types.is_float_dtype(a) or pd.api.types.is_float_dtype(b):
            x, y = (pd.to_numeric(side, errors="coerce") for side in (a, b))
            same |= np.isclose(x, y, rtol=relative, atol=absolute)
        if not same.all():
            row = int(same.argmin())
            keys = ", ".join(ours.select_dtypes(exclude="number").iloc[row].dropna().astype(str))
            yield (
                f"'{name}' differs in {counted((~same).sum(), 'row')}, first on line {row + 2} "
                f"({keys}): {a[row]} against {b[row]}"
            )
