"""Numbers that stand for missing, such as 999, -99 and 0, known by how they stand apart."""

import re

import numpy as np
import pandas as pd

from hemobench.data.cells import label
from hemobench.data.table import FEW_VALUES, Cells

MISSING_CODE = re.compile(r"-?9+(?:\.9+)?|-?(?:88+|77+|99+[678])|-[178]")
REPEATED = 3


def missing_codes(cells: Cells, declared: list[str], zero_is_real: bool) -> list[str]:
    """The column's codes, beside those that its file has ``declared``."""
    plain = cells.numeric & (cells.limit == "")
    counts = pd.Series(cells.counts[plain]).groupby(cells.values[plain]).sum()
    counts = counts[~counts.index.isin(pd.to_numeric(pd.Series(declared), errors="coerce"))]
    values = counts.index.to_numpy(float)
    # A code with decimals, such as 99.9, lies at one end.
    possible = {*values[values % 1 == 0], *values[:3], *values[-3:]}
    suspects = [value for value in possible if MISSING_CODE.fullmatch(label(value))]

    codes: list[float] = []
    for value in sorted(suspects, key=abs, reverse=True):
        # 998 must not hide 999, but a 9 is just one of the results.
        as_large = [other for other in suspects if other / value > 0.5]
        results = counts.drop([*{*codes, *as_large}])
        if len(results) >= 2 and _stands_apart(value, counts[value], results):
            codes.append(value)
    if not zero_is_real and _zeros_stand_apart(counts.drop(codes)):
        codes.append(0)
    return [label(code) for code in sorted(codes)]


def _stands_apart(code: float, count: int, results: pd.Series) -> bool:
    """``results`` counts each of the column's other values, in order."""
    if code < 0:
        return _lies_below(code, count, results)
    if code < 10 and code % 1 == 0:
        is_short_scale = results.index[-1] <= 5 and not (results.index % 1).any()
        return code == 9 and is_short_scale and results.min() > 1
    return _lies_above(code, count, results) or (code > 100 and _is_a_spike(code, count, results))


def _lies_below(code: float, count: int, results: pd.Series) -> bool:
    least, most = results.index[0], results.index[-1]
    if code <= -10:
        return least >= 0 or code < least - 2 * (most - least)
    is_scale_around_zero = code == -1 and least == 0 and len(results) <= 3
    plainly_positive = least > 0 and len(results) >= FEW_VALUES
    return least >= 0 and not is_scale_around_zero and (count > 1 or plainly_positive)


def _lies_above(code: float, count: int, results: pd.Series) -> bool:
    """One 99 may well be a result, so it must lie further out than one 999 or than several."""
    margin = 1.1 if count >= REPEATED else 3 if code < 100 else 1.5
    return code > margin * results.index[-1]


def _is_a_spike(code: float, count: int, results: pd.Series) -> bool:
    nearby = results.iloc[np.argsort(abs(results.index - code))[:FEW_VALUES]]
    return count >= 5 * nearby.max()


def _zeros_stand_apart(counts: pd.Series) -> bool:
    """A true zero has small values beside it. A glucose of 0 has none."""
    if len(counts) <= FEW_VALUES or counts.index[0] != 0:
        return False
    lowest, others = counts.index[1 : FEW_VALUES + 1], counts.iloc[1:]
    median = others.index[np.searchsorted(others.cumsum(), others.sum() / 2)]
    step = (lowest[-1] - lowest[0]) / (len(lowest) - 1)
    return bool(lowest[0] >= max(5 * step, median / 12))
