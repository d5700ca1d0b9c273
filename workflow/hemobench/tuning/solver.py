"""Cross-validated RBF SVMs by sequential minimal optimisation, compiled with numba.

This is libsvm's algorithm (Fan, Chen and Lin 2005, second-order working-set selection) with
libsvm's stopping rule, arranged for scoring thousands of candidates on the same rows. It only
scores. Every model that is kept is scikit-learn's ``SVC``, and the tests hold this code to it.

The unknowns are ``beta = y * alpha``, and ``margin`` is ``y - K @ beta``. Three choices make the
inner loops short and free of branches, so that LLVM vectorises them:

- The matrix holds ``1 - K``. Since ``beta`` sums to zero the solution is the same, float32 keeps
  its precision at small gamma, and an entry is half the curvature of its pair.
- A row that may not move, be it at a bound, held out or padding, has ``BARRED`` added to its
  value. Held-out rows thus stay in the problem, and their decision values come free.
- An argmax is an integer maximum over the floats' bits, with the row in the lowest of them.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy import float32, int32

LANES = 16
"""Rows are padded to a multiple of this, so that no loop has a scalar remainder."""
PADDING = -1
"""The fold of a padding row."""
NEVER_HELD_OUT = -2

TOLERANCE = 1e-3
STEPS_PER_ROW = 1000
BARRED = float32(-1e30)
MIN_CURVATURE = float32(5e-13)

_OPTIONS: dict[str, Any] = {
    "cache": True,
    "error_model": "numpy",
    "fastmath": {"contract", "nnan", "nsz"},
}
_inlined = njit(forceinline=True, **_OPTIONS)


@_inlined
def _bits(value: float) -> int32:
    return float32(value).view(int32)


@_inlined
def _fill_kernel(distances: np.ndarray, gamma: float, out: np.ndarray) -> None:
    """Write ``1 - exp(-gamma * distance)``, by a polynomial since libm's exp is not vectorised."""
    for t in range(distances.size):
        x = min(float32(gamma) * distances[t], float32(20))
        k = np.rint(x * float32(1.4426950408889634))
        r = k * float32(0.693359375) - x - k * float32(2.1219444005469057e-4)
        p = float32(1 / 720) + r * float32(1 / 5040)
        p = float32(1 / 6) + r * (float32(1 / 24) + r * (float32(1 / 120) + r * p))
        p = r + r * r * (float32(0.5) + r * p)
        scale = int32((127 - int32(k)) << 23).view(float32)
        out[t] = max(float32(1) - scale - scale * p, MIN_CURVATURE)


@_inlined
def _step_and_pick_first(
    kernel: np.ndarray, state: np.ndarray, f: int, i: int, j: int, step: float, mask: int32
) -> int32:
    """Apply a step on the pair (i, j), and return the row that most wants to rise."""
    # Keys are taken relative to a nearby value, so that the bits given to the row cost nothing.
    origin = state[f, 0, j]
    best = int32(-(2**31))
    for t in range(state.shape[2] // LANES * LANES):
        margin = state[f, 0, t] + float32(step) * (kernel[i, t] - kernel[j, t])
        state[f, 0, t] = margin
        key = _bits(margin - origin + state[f, 1, t])
        key = int32(key ^ ((key >> 31) & 0x7FFFFFFF))
        best = max(best, int32((key & ~mask) | t))
    return best & mask


@_inlined
def _pick_second(
    kernel: np.ndarray, state: np.ndarray, f: int, i: int, mask: int32
) -> tuple[int32, float32]:
    """Return the row whose pairing with ``i`` gains most, and the widest violation."""
    top = state[f, 0, i] + state[f, 1, i]
    best, widest = int32(0), int32(0)
    for t in range(state.shape[2] // LANES * LANES):
        gap = max(top - state[f, 0, t] + state[f, 2, t], float32(0))
        widest = max(widest, _bits(gap))
        best = max(best, int32((_bits(gap * gap / kernel[i, t]) & ~mask) | t))
    return best & mask, int32(widest).view(float32)


@_inlined
def _place(state: np.ndarray, beta: np.ndarray, f: int, t: int, low: float, high: float) -> None:
    """Record which ways row ``t`` is free to move."""
    state[f, 1, t] = float32(0) if beta[f, t] < high else BARRED
    state[f, 2, t] = float32(0) if beta[f, t] > low else BARRED


@_inlined
def _count_fold(state: np.ndarray, y: np.ndarray, folds: np.ndarray, f: int) -> int:
    """Count the held-out rows of a solved fold that fall on their own side."""
    total, free, top, bottom = 0.0, 0, -1e30, 1e30
    for t in range(y.size):
        margin, rises, falls = state[f, 0, t], state[f, 1, t] == 0, state[f, 2, t] == 0
        total += margin * (rises & falls)
        free += rises & falls
        top = max(top, margin + state[f, 1, t])
        bottom = min(bottom, margin - state[f, 2, t])
    intercept = total / free if free else (top + bottom) / 2
    correct = 0
    for t in range(y.size):
        correct += (folds[t] == f) & ((intercept >= state[f, 0, t]) == (y[t] > 0))
    return correct


@njit(**_OPTIONS)
def count_correct(
    distances: np.ndarray, y: np.ndarray, folds: np.ndarray, c: np.ndarray, gamma: np.ndarray
) -> np.ndarray:
    """For each (C, gamma), count the rows that are classified correctly when held out.

    ``distances`` is the padded float32 matrix of squared distances, ``y`` is +1 or -1, and
    ``folds`` gives each row's fold. Every fold must leave both classes to train on.
    """
    n, n_folds = y.size, folds.max() + 1
    mask = int32(2 ** int(np.ceil(np.log2(n))) - 1)
    kernel = np.empty((n, n), float32)
    state = np.empty((n_folds, 3, n), float32)  # margin, bar on rising, bar on falling
    beta = np.empty((n_folds, n))
    first, second = np.zeros(n_folds, np.uint32), np.zeros(n_folds, np.uint32)
    steps, active = np.zeros(n_folds, float32), np.zeros(n_folds, np.bool_)
    correct = np.zeros(c.size, np.int64)
    last_gamma = 0.0

    for candidate in np.argsort(gamma):
        if gamma[candidate] != last_gamma:
            last_gamma = gamma[candidate]
            _fill_kernel(distances.reshape(n * n), last_gamma, kernel.reshape(n * n))
        box = c[candidate]
        for f in range(n_folds):
            first[f], second[f], steps[f], active[f] = 0, 0, 0, True
            for t in range(n):
                side = y[t] * ((folds[t] != f) & (folds[t] != PADDING))
                beta[f, t], state[f, 0, t] = 0.0, side
                _place(state, beta, f, t, min(side, 0.0), max(side, 0.0))

        # The folds take turns, so that the processor overlaps their chains of dependent steps.
        for _ in range(STEPS_PER_ROW * n):
            for f in range(n_folds):
                if active[f]:
                    i, j = first[f], second[f]
                    first[f] = _step_and_pick_first(kernel, state, f, i, j, steps[f], mask)
            busy = False
            for f in range(n_folds):
                if active[f]:
                    second[f], violation = _pick_second(kernel, state, f, first[f], mask)
                    active[f] = violation >= TOLERANCE
                    busy |= active[f]
            if not busy:
                break
            for f in range(n_folds):
                if active[f]:
                    i, j = first[f], second[f]
                    high, low = max(y[i] * box, 0.0), min(y[j] * box, 0.0)
                    step = (state[f, 0, i] - state[f, 0, j]) / (2 * kernel[i, j])
                    room_i, room_j = high - beta[f, i], beta[f, j] - low
                    step = min(step, room_i, room_j)
                    beta[f, i] = high if step == room_i else beta[f, i] + step
                    beta[f, j] = low if step == room_j else beta[f, j] - step
                    _place(state, beta, f, i, high - box, high)
                    _place(state, beta, f, j, low, low + box)
                    steps[f] = step

        for f in range(n_folds):
            correct[candidate] += _count_fold(state, y, folds, f)
    return correct
