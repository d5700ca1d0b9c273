"""A dictionary line for a column of numbers: its unit, its missing codes and its words."""

import re

import numpy as np
import pandas as pd

from hemobench.config.dictionary import Column
from hemobench.data.cells import BELOW, TITRE, is_unit, unit_key
from hemobench.data.guessing.missing_codes import missing_codes
from hemobench.data.headers import names_a_count_of_rare_cells, names_an_age, split_unit
from hemobench.data.table import FEW_VALUES, Cells, Table
from hemobench.data.words import NONE_FOUND, SHORTER_TIMES
from hemobench.errors import listed

NO_TYPO = 3
"""A word that so many cells hold was meant."""
NUDGE = 0.01
_ONE_NUMBER = re.compile(r"\D*?(\d+(?:[.,]\d{1,2}|\.\d+)?)\D*")


def number_line(table: Table, name: str) -> Column:
    cells, declared = table[name], table.missing_codes.get(name, [])
    codes = missing_codes(cells, declared, names_a_count_of_rare_cells(name))
    results = cells.values[cells.numeric & ~np.isin(cells.values, [float(code) for code in codes])]
    phrases = _phrases(cells)
    worded = _none_found(cells, results) | _limits_in_words(phrases, results)
    unexplained = [text for text in phrases if text not in worded]
    unit = _unit(table, name)
    flags = [] if names_an_age(name) else _flags(cells, unit)

    taken_as = {"missing": codes + unexplained, "a flag": flags}
    for text, value in worded.items():
        taken_as.setdefault(f"{value:g}", []).append(text)
    doubts = [f"{listed(texts)} taken as {what}" for what, texts in taken_as.items() if texts]
    unknown = sorted(set(cells.text[cells.unknown & ~cells.gap]))
    return Column(
        type="number",
        unit=unit,
        flags=flags,
        missing=[*declared, *codes, *unknown, *unexplained],
        numbers=worded | _limits_apart(cells),
        doubt="; ".join(doubts) or None,
    )


def _phrases(cells: Cells) -> list[str]:
    """Text among the numbers that is in too many cells to be a typo, and that no list explains."""
    strange = ~cells.numeric & ~cells.unknown & ~cells.says(NONE_FOUND)
    counts = pd.Series(cells.counts[strange]).groupby(cells.text[strange]).sum()
    return list(counts.index[counts >= NO_TYPO][:FEW_VALUES])


def _none_found(cells: Cells, results: np.ndarray) -> dict[str, float]:
    below_all = 0.0 if results.min(initial=0) >= 0 else float(np.floor(results.min()) - 1)
    return dict.fromkeys(sorted(set(cells.text[cells.says(NONE_FOUND)])), below_all)


def _limits_in_words(phrases: list[str], results: np.ndarray) -> dict[str, float]:
    """In any language, 'under 5' has one number, which lies at one end of the results."""
    low, high = np.quantile(results, [0.05, 0.95]) if results.size else (np.inf, -np.inf)
    limits = {}
    for text in phrases:
        if match := _ONE_NUMBER.fullmatch(text):
            value = float(match[1].replace(",", "."))
            if not low < value < high:
                limits[text] = value
    return limits


def _flags(cells: Cells, unit: str | None) -> list[str]:
    """Words that follow only high or only low results, as flags do in any language."""
    bare = cells.values[cells.numeric & (cells.unit == "")]
    if not bare.size:
        return []
    flags, middle = [], np.median(bare)
    for text in sorted(set(cells.unit) - {"", TITRE, unit}):
        values, count = cells.values[cells.unit == text], cells.counts[cells.unit == text].sum()
        could_be_one = not is_unit(text) or (len(text) == 1 and text.isalpha())
        if could_be_one and count >= NO_TYPO and not values.min() < middle < values.max():
            flags.append(text)
    return flags


def _unit(table: Table, name: str) -> str | None:
    """The heading's unit, or else the cells'. Months among bare ages are not the ages' unit."""
    cells = table[name]
    counts = pd.Series(cells.counts[cells.numeric]).groupby(cells.unit[cells.numeric]).sum()
    stated = counts.drop("", errors="ignore")
    commonest = stated.idxmax() if len(stated) else ""
    most = len(stated) and stated.max() > counts.sum() / 2
    if most and commonest == TITRE:
        return TITRE
    if heading := table.units.get(name) or split_unit(name)[1]:
        return heading
    is_spelt_out = is_unit(commonest) and (
        len(commonest) > 1 or commonest == "%" or names_an_age(name)
    )
    return (
        commonest if most or (is_spelt_out and unit_key(commonest) not in SHORTER_TIMES) else None
    )


def _limits_apart(cells: Cells) -> dict[str, float]:
    """A limit is read as its value, which would make <14 and >14 the same."""
    below = np.isin(cells.limit, BELOW)
    above = (cells.limit != "") & ~below
    shared = np.isin(cells.values, np.intersect1d(cells.values[below], cells.values[above]))
    values = np.unique(cells.values[cells.numeric])
    numbers = {}
    for index in np.flatnonzero(shared & (below | above)):
        value = cells.values[index]
        room = np.min(abs(values[values != value] - value), initial=np.inf) / 2
        step = min(room, NUDGE * (abs(value) or 1)) * (1 if above[index] else -1)
        numbers[f"{cells.limit[index]}{value:g}"] = float(f"{value + step:.10g}")
    return numbers
