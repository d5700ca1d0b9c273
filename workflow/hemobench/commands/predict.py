"""``hemobench predict``: score new patients with a saved model."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from hemobench.commands.new_patients import read_new_patients
from hemobench.config.base import tidy
from hemobench.config.reshape import LEAKY
from hemobench.errors import InputError
from hemobench.files import write_csv
from hemobench.saved import predicting
from hemobench.saved.opening import load_model


def predict(model: Path, file: Path, out: Path, trust: bool, **options: Any) -> None:
    if out.exists() and (not _is_earlier_output(out) or (file.exists() and out.samefile(file))):
        raise InputError(
            f"--out would overwrite '{out}'. Only an earlier output of predict is replaced, so "
            "choose another name."
        )
    saved = load_model(model, trust)
    table = read_new_patients(file, saved.card.dictionary, options)
    results = predicting.predict(saved, table, [tidy(name) for name in options["confirm"]])
    write_csv(results, out)
    scored, noted = results.iloc[:, -2].count(), results["note"].ne("").sum()
    notes = f" Read the column 'note' in {noted:,} of them." if noted else ""
    flow = [f"{step}: {count:,}" for step, count in table.reshaped.flow] if table.reshaped else []
    done = f"Scored {scored:,} of {len(results):,} rows into {out}.{notes}"
    print(*flow, *table.notes, done, sep="\n")
    ways = (saved.card.dictionary.reshape, table.reshaped and table.reshaped.settled["reshape"])
    if any(how and how.is_whole_stay for how in ways):
        print(f"Warning: {LEAKY}")
    print("For research only: this is not a medical device.")


def _is_earlier_output(path: Path) -> bool:
    """Whether a file is empty, or has just the columns that predict writes."""
    if not path.is_file():
        return False
    try:
        header = list(pd.read_csv(path, nrows=0))
    except ValueError, OSError:
        return path.stat().st_size == 0
    ending = r"\n(probability|score)(_.*)?(\npredicted(_.*)?)+\nnote"
    return "row" in header and bool(re.search(rf"{ending}\Z", "\n".join(header)))
