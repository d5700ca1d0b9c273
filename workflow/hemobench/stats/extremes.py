"""Limits that are none of the most extreme patients' own values."""

import numpy as np

FEWEST_BEYOND = 2


def inner_limits(values: np.ndarray, patients: np.ndarray, tail: float) -> tuple[float, float]:
    """Those that the share ``tail`` of the patients, and at least two, go beyond at each end.

    The patients are numbered from 0, and one of them has a value.

    >>> inner_limits(np.array([1, 2, 3, 4, 5, 6, 90, 91, 92.0]), np.arange(9).clip(0, 6), 0.01)
    (3.0, 5.0)
    """
    least, most = np.full((2, patients.max() + 1), np.nan)
    np.fmin.at(least, patients, values)
    np.fmax.at(most, patients, values)
    least, most = (np.sort(each[~np.isnan(each)]) for each in (least, most))
    beyond = min(max(FEWEST_BEYOND, int(tail * least.size)), (least.size - 1) // 2)
    return float(least[beyond]), float(most[-1 - beyond])
