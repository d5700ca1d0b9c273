"""SPSS, Stata and SAS files, with the value labels and missing codes that they declare."""

from pathlib import Path

import pandas as pd
lazy import pyreadstat

from hemobench.config.base import tidy
from hemobench.data.cells import label
from hemobench.data.formats.sheet import MAX_COLUMNS, Sheet, filled_rows, within_limit
from hemobench.errors import InputError

_READERS = {
    b"$FL2": "read_sav",
    b"$FL3": "read_sav",
    b"<stata_dta>": "read_dta",
    b"HEADER RECORD*******LIB": "read_xport",
    bytes(12) + b"\xc2\xea\x81\x60": "read_sas7bdat",
}


def _reader(start: bytes, path: Path) -> str | None:
    """Stata's files had no signature before version 13."""
    unsigned = "read_dta" if path.suffix.lower() == ".dta" else None
    return next((name for mark, name in _READERS.items() if start.startswith(mark)), unsigned)


def is_statistical(start: bytes, path: Path) -> bool:
    return _reader(start, path) is not None


def read_statistical(path: Path, start: bytes, encoding: str | None, most_rows: int) -> Sheet:
    reader = str(_reader(start, path))
    codes = {"user_missing": True} if reader == "read_sav" else {}
    try:
        frame, about = getattr(pyreadstat, reader)(
            str(path), encoding=encoding, row_limit=most_rows + 1, **codes
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"'{path.name}' can't be opened: {error}") from None
    within_limit(frame.shape[1], MAX_COLUMNS, "columns", path)

    body = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    labels = {
        tidy(name): {label(code): label(text) for code, text in texts.items()}
        for name, texts in about.variable_value_labels.items()
    }
    missing = {
        tidy(name): _codes(frame[name], spans) for name, spans in about.missing_ranges.items()
    }
    rows = filled_rows(enumerate([list(frame.columns), *body]), path, most_rows)
    return Sheet(rows, value_labels=labels, missing_codes=missing)


def _codes(values: pd.Series, spans: list[dict]) -> list[str]:
    """The single codes, and the values that occur within a declared range."""
    codes = [span["lo"] for span in spans if span["lo"] == span["hi"]]
    for span in spans:
        codes += sorted(values[values.between(span["lo"], span["hi"])].unique())
    return list(dict.fromkeys(map(label, codes)))
