"""Rows that have a near twin, in whatever order the table is and with no id to go by.

Each row's nearest neighbour is found in the table, and again in a made-up table of strangers that
has the same values, correlations and gaps. Repeated patients leave the real ones much nearer.
"""

import numpy as np
from scipy.special import ndtri

from hemobench.data.patients.survey import Survey

FEWEST_COLUMNS, MOST_COLUMNS = 3, 20
SAMPLED_ROWS, ROWS_AT_ONCE = 400, 20_000
NEAREST, NEARER_STILL = 0.1, 0.7
"""A twin is well within the distance at which a tenth of strangers have their nearest."""
RARE_VALUE = 0.05
FEWEST_TWINS, LEAST_SHARE = 10, 0.1


def share_with_a_twin(survey: Survey, groups: np.ndarray, among: np.ndarray | None = None) -> float:
    """The share of rows with a twin outside their own group, or 0 if that is within chance.

    ``among`` marks the rows to ask about. By default, all.
    """
    ranks = survey.profile[[name for name in survey.profile if name in survey.measured]]
    ranks = ranks.loc[:, ranks.notna().mean() > 0.5].iloc[:, :MOST_COLUMNS]
    full = (ranks.notna().mean(axis=1) >= 0.75).to_numpy()
    asked = np.flatnonzero(np.ones(full.sum(), bool) if among is None else among[full])
    if ranks.shape[1] < FEWEST_COLUMNS or asked.size < 2 * FEWEST_TWINS:
        return 0.0
    rng = np.random.default_rng(0)
    real, groups = ndtri(ranks.to_numpy()[full]), groups[full]
    if np.ptp(groups) == 0:
        return 0.0
    asked = rng.permutation(asked)[:SAMPLED_ROWS]
    made_up = _strangers(real, rng)
    (distance, neighbour), (chance_distance, chance_neighbour) = (
        _nearest(scores, groups, asked) for scores in (real, made_up)
    )
    reach = np.quantile(chance_distance, NEAREST) * NEARER_STILL
    very_near = (distance < reach).sum() - 2 * (chance_distance < reach).sum()
    # Where results move a lot between draws, an age or a height still stays just as it was.
    unchanged = _equal(real, asked, neighbour) - 2 * _equal(made_up, asked, chance_neighbour)
    twins = max(very_near, unchanged.max())
    share = float(twins / asked.size)
    return share if twins >= FEWEST_TWINS and share >= LEAST_SHARE else 0.0


def _equal(scores: np.ndarray, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each column, how many rows share an uncommon value with their neighbour."""
    counts = []
    for column in scores.T:
        values, ordered = column[rows][column[rows] == column[others]], np.sort(column)
        sharing = np.searchsorted(ordered, values, "right") - np.searchsorted(ordered, values)
        counts.append((sharing <= max(FEWEST_TWINS, RARE_VALUE * column.size)).sum())
    return np.array(counts)


def _strangers(real: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Independent rows with each column's own values, and the columns' correlations."""
    gaps = np.isnan(real)
    filled = np.where(gaps, 0, real)
    pairs = np.maximum(1, (~gaps).T.astype(np.float32) @ ~gaps)
    spread, axes = np.linalg.eigh(filled.T @ filled / pairs)
    drawn = rng.standard_normal(real.shape, np.float32) @ (axes * np.sqrt(spread.clip(0))).T
    for column in range(real.shape[1]):
        known = np.flatnonzero(~gaps[:, column])
        drawn[known[np.argsort(drawn[known, column])], column] = np.sort(real[known, column])
    return np.where(gaps, np.nan, drawn)


def _nearest(
    scores: np.ndarray, groups: np.ndarray, asked: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each asked row's distance to the nearest row of another group, and which row that is."""
    scores = np.nan_to_num(scores).astype(np.float32)  # A gap stands at the median.
    lengths = (scores**2).sum(axis=1)
    least, nearest = np.full(asked.size, np.inf), asked
    for start in range(0, len(scores), ROWS_AT_ONCE):
        block = slice(start, start + ROWS_AT_ONCE)
        squares = lengths[block] - 2 * scores[asked] @ scores[block].T
        squares[groups[asked, None] == groups[block]] = np.inf
        best = squares.argmin(axis=1)
        found = squares[np.arange(asked.size), best]
        nearest, least = np.where(found < least, start + best, nearest), np.minimum(found, least)
    return np.sqrt((least + lengths[asked]).clip(0)), nearest
