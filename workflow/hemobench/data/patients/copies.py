"""Rows that are copies of each other, whatever their ids say."""

from collections.abc import Iterator
from functools import reduce

import numpy as np
import pandas as pd

from hemobench.data.patients.survey import BLANK, Survey

BY_CHANCE = 0.01
"""A row's copy counts only if fewer strangers than this would be expected to match it."""
FALSE_SHARE = 0.01
"""And only while chance explains at most this share of the copies found."""


def copied_rows(survey: Survey, patients: np.ndarray) -> Iterator[np.ndarray]:
    """Keys that copies share, with ``BLANK`` for other rows. One patient's rows are not copies.

    Copies agree in every column that describes them, or in every measurement. One measurement may
    differ all the same, since that could be an id that passes for one.
    """
    for names in dict.fromkeys([tuple(survey.described), tuple(survey.measured)]):
        if len(names) < 2:
            continue
        rows = _suspects(survey, names)
        if not rows.size:
            continue
        whole = _row_hashes(survey, names, rows)
        rarity = {name: _log_share(survey.keys[name]) for name in names}
        matches = np.log(survey.size) + sum(rarity.values())
        yield _beyond_chance(whole, rows, matches, patients)
        if len(names) <= 3:
            continue
        for name in survey.measured:
            others = whole - _hashes(survey, name, rows)
            if pd.unique(others).size < pd.unique(whole).size:
                tries = np.log(len(survey.measured))
                yield _beyond_chance(others, rows, matches - rarity[name] + tries, patients)


def _hashes(survey: Survey, name: str, rows: np.ndarray | slice) -> np.ndarray:
    """Random numbers that stand for a column's values, so that their sum stands for a row's."""
    keys, place = survey.keys[name], list(survey.keys).index(name)
    numbers = np.random.default_rng(place).integers(2**64, size=keys.max() + 2, dtype=np.uint64)
    return numbers[keys[rows]]


def _row_hashes(survey: Survey, names: tuple[str, ...], rows: np.ndarray | slice) -> np.ndarray:
    return reduce(np.add, (_hashes(survey, name, rows) for name in names))


def _suspects(survey: Survey, names: tuple[str, ...]) -> np.ndarray:
    """Rows that differ in one column at most agree in a whole half of the columns."""
    halves = (_row_hashes(survey, names[k::2], slice(None)) for k in (0, 1))
    return np.flatnonzero(
        np.any([pd.Series(half).duplicated(keep=False) for half in halves], axis=0)
    )


def _log_share(keys: np.ndarray) -> np.ndarray:
    """For each row, how likely a stranger with this test is to have the same value."""
    counts = np.bincount(keys[keys != BLANK])
    shares = (counts - 1).clip(1) / counts.sum()
    return np.log(np.append(shares, 1)).astype(np.float32)[keys]


def _beyond_chance(
    hashes: np.ndarray, rows: np.ndarray, log_matches: np.ndarray, patients: np.ndarray
) -> np.ndarray:
    """Keep the matches that chance doesn't explain. ``log_matches`` is what it gives each row."""
    same = pd.Series(patients[rows]).groupby(hashes)
    across = (same.transform("min") != same.transform("max")).to_numpy()
    keys, rows = pd.factorize(hashes[across])[0], rows[across]
    expected = np.exp(log_matches.astype(float))
    # Going from the rarest row to the commonest, set the matches found against those expected.
    found, everyone = np.sort(expected[rows]), np.sort(expected[expected < BY_CHANCE])
    false = np.append(0, everyone.cumsum())[np.searchsorted(everyone, found, "right")]
    sound = (found < BY_CHANCE) & (false <= FALSE_SHARE * np.arange(1, found.size + 1))
    kept = expected[rows] <= found[sound].max(initial=-1)
    copies = np.full(patients.size, BLANK)
    copies[rows[kept]] = keys[kept]
    return copies
