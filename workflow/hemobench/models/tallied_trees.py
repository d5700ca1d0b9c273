"""Trees for labels 0 and 1 and whole-number weights, compiled with numba.

They are the trees that scikit-learn grows from the same seed, and the tests hold them to it. Two
things that a general builder can't assume make this one several times as quick:

- A row's weight and its label fit in one integer, its *tally*. A set of rows is then one exact sum,
  whatever their order.
- A forest ranks each column once. A node then finds its values in order by marking their ranks in
  a bitmap, and sorts nothing.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numba import boolean, njit
from numba.extending import intrinsic

from hemobench.models.trees import LARGEST_INT, NODE_DTYPE, Tree, TreeShape, tree_from

WEIGHT_SHIFT = 32
"""A tally has the rows' weight above this bit, and that of the positive ones below it."""
WORD = 64
SAME_VALUE = np.float32(1e-7)
"""No cut falls between values that are this close."""
NO_CHILD, NO_CUT = -1, -2

_OPTIONS: dict[str, Any] = {"cache": True, "error_model": "numpy"}
_inlined = njit(forceinline=True, **_OPTIONS)


class _Columns(NamedTuple):
    """Each field has a line for each feature."""

    values: np.ndarray
    ranks: np.ndarray
    """Each value's place in ``distinct``."""
    distinct: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, is_ranked: bool) -> Self:
        """Random cuts need no ranks."""
        values = np.nan_to_num(np.ascontiguousarray(X.T, np.float32))  # No cut is below infinity.
        shape = (len(values) * is_ranked, len(X))
        ranks, distinct = np.zeros(shape, np.uint32), np.zeros(shape, np.float32)
        for feature in range(len(ranks)):
            found, ranks[feature] = np.unique(values[feature], return_inverse=True)
            distinct[feature, : found.size] = found
        return cls(values, ranks, distinct)


class _Scratch(NamedTuple):
    """Room for one node's work. ``by_rank`` and the bitmaps are left empty after each use."""

    values: np.ndarray
    by_rank: np.ndarray
    ranks_seen: np.ndarray
    words_seen: np.ndarray

    @classmethod
    def of(cls, rows: int) -> Self:
        by_rank, *bitmaps = (np.zeros(rows // WORD**level + 1, np.int64) for level in range(3))
        return cls(np.zeros(rows, np.float32), by_rank, *bitmaps)


class Grower:
    """It grows one table's trees."""

    def __init__(self, shape: TreeShape, X: np.ndarray, y: np.ndarray) -> None:
        # The compiled code checks nothing.
        if not 0 < len(y) == len(X) or np.isnan(X.astype(float, copy=False)).any():
            raise ValueError("A forest needs at least one row, a label for each, and no gaps.")
        if shape.depth != LARGEST_INT or (shape.smallest_leaf > 1 and not shape.random_cuts):
            raise ValueError("These trees take no limit of depth, nor of leaf size for best cuts.")
        self._shape, self._columns = shape, _Columns.of(X, not shape.random_cuts)
        self._tallies = (1 << WEIGHT_SHIFT) + y.astype(np.int64)
        self._scratch = _Scratch.of(len(y))
        self._nodes, self._totals = np.zeros(2 * len(y), NODE_DTYPE), np.zeros(2 * len(y), np.int64)

    def grow(self, counts: np.ndarray, rng: np.random.RandomState) -> Tree:
        """One tree, in which each row counts so many times."""
        rows, features = np.flatnonzero(counts), len(self._columns.values)
        size, depth = _grow(
            self._columns,
            rows.astype(np.uint32),
            (counts * self._tallies)[rows],
            self._shape,
            np.array([rng.randint(LARGEST_INT)]),
            np.arange(features),
            self._scratch,
            self._nodes,
            self._totals,
        )
        weights, positives = np.divmod(self._totals[:size], 1 << WEIGHT_SHIFT)
        of_classes = [weights - positives, positives] if self._shape.classifies else [positives]
        return tree_from(self._nodes[:size], (of_classes / weights).T, features, depth)


def _trailing_zeros(_: Any, bits: Any) -> Any:
    """The processor's instruction for it, by way of LLVM."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(boolean, False))

    return bits(bits), emit


_lowest_bit: Any = intrinsic(_trailing_zeros)


@_inlined
def _draw(state: np.ndarray) -> int:
    """Marsaglia's 32-bit xorshift generator."""
    bits = state[0] or 1
    bits ^= (bits << 13) & 0xFFFFFFFF
    bits ^= bits >> 17
    bits ^= (bits << 5) & 0xFFFFFFFF
    state[0] = bits
    return bits & LARGEST_INT


@_inlined
def _weights(tally: int) -> tuple[float, float]:
    """Of all the rows, and of the positive ones."""
    return float(tally >> WEIGHT_SHIFT), float(tally & ((1 << WEIGHT_SHIFT) - 1))


@_inlined
def _impurity(tally: int, by_gini: bool) -> float:
    weight, positive = _weights(tally)
    if by_gini:
        return 1 - ((weight - positive) ** 2 + positive**2) / weight**2
    return positive / weight - (positive / weight) ** 2


@_inlined
def _merit(left: int, right: int, by_gini: bool) -> float:
    """It orders the cuts of one node by their fall in impurity."""
    (left_weight, left_positive), (right_weight, right_positive) = _weights(left), _weights(right)
    if by_gini:
        return -right_weight * _impurity(right, True) - left_weight * _impurity(left, True)
    return left_positive**2 / left_weight + right_positive**2 / right_weight


@_inlined
def _best_cut(
    ranks: np.ndarray,
    distinct: np.ndarray,
    rows: np.ndarray,
    tallies: np.ndarray,
    total: int,
    by_gini: bool,
    scratch: _Scratch,
) -> tuple[bool, float, float]:
    """Whether the feature varies among the rows, and its best cut's merit and threshold."""
    _, by_rank, ranks_seen, words_seen = scratch
    for place in range(rows.size):
        rank = np.int64(ranks[rows[place]])
        by_rank[rank] += tallies[place]
        ranks_seen[rank // WORD] |= 1 << rank % WORD
        words_seen[rank // WORD**2] |= 1 << rank // WORD % WORD

    left, lowest, previous = 0, np.float32(np.inf), np.float32(np.inf)
    best_merit, threshold = -np.inf, 0.0
    for block in range(words_seen.size):
        words, words_seen[block] = words_seen[block], 0
        while words:
            word = block * WORD + _lowest_bit(words)
            words &= words - 1
            bits, ranks_seen[word] = ranks_seen[word], 0
            while bits:
                rank = word * WORD + _lowest_bit(bits)
                bits &= bits - 1
                value = distinct[rank]
                if value > previous + SAME_VALUE:
                    merit = _merit(left, total - left, by_gini)
                    if merit > best_merit:
                        best_merit, threshold = merit, previous / 2 + value / 2
                left, by_rank[rank] = left + by_rank[rank], 0
                lowest, previous = min(lowest, value), value
    return bool(previous > lowest + SAME_VALUE), best_merit, threshold


@_inlined
def _random_cut(
    column: np.ndarray,
    rows: np.ndarray,
    tallies: np.ndarray,
    total: int,
    shape: TreeShape,
    state: np.ndarray,
    values: np.ndarray,
) -> tuple[bool, float, float]:
    """Whether the feature varies among the rows, and a random cut's merit and threshold."""
    lowest = highest = column[rows[0]]
    for place in range(rows.size):
        value = values[place] = column[rows[place]]
        lowest, highest = min(lowest, value), max(highest, value)
    if highest <= lowest + SAME_VALUE:
        return False, -np.inf, 0.0
    threshold = (np.float64(highest) - lowest) * _draw(state) / LARGEST_INT + lowest
    if threshold == highest:
        threshold = lowest
    left = rows_left = 0
    for place in range(rows.size):
        goes_left = values[place] <= threshold
        left += goes_left * tallies[place]
        rows_left += goes_left
    if min(rows_left, rows.size - rows_left) < shape.smallest_leaf:
        return True, -np.inf, threshold
    return True, _merit(left, total - left, shape.classifies), threshold


@_inlined
def _swap(order: np.ndarray, one: int, other: int) -> None:
    order[one], order[other] = order[other], order[one]


@_inlined
def _choose_cut(
    columns: _Columns,
    rows: np.ndarray,
    tallies: np.ndarray,
    total: int,
    shape: TreeShape,
    state: np.ndarray,
    order: np.ndarray,
    constants: np.ndarray,
    known: int,
    scratch: _Scratch,
) -> tuple[int, float, int]:
    """The best cut's feature and threshold, and how many features are now known to be constant.

    Features are drawn without replacement, by swaps within ``order``. It holds, in turn: the
    ``known`` constants of the nodes above, those ``found`` here, the ``untried``, and the tried.
    A constant uses up a try, but the draws go on until some feature has varied.
    """
    best_merit, best_feature, best_threshold = -np.inf, NO_CUT, float(NO_CUT)
    tries, known_drawn, found, untried_end = 0, 0, 0, order.size
    while untried_end > known + found and (
        tries < shape.features_tried or untried_end == order.size
    ):
        tries += 1
        place = known_drawn + _draw(state) % (untried_end - found - known_drawn)
        if place < known:
            _swap(order, place, known_drawn)
            known_drawn += 1
            continue
        feature = order[place + found]
        if shape.random_cuts:
            varies, merit, threshold = _random_cut(
                columns.values[feature], rows, tallies, total, shape, state, scratch.values
            )
        else:
            ranks, distinct = columns.ranks[feature], columns.distinct[feature]
            varies, merit, threshold = _best_cut(
                ranks, distinct, rows, tallies, total, shape.classifies, scratch
            )
        if not varies:
            _swap(order, place + found, known + found)
            constants[known + found] = feature
            found += 1
            continue
        untried_end -= 1
        _swap(order, place + found, untried_end)
        if merit > best_merit:
            best_merit, best_feature, best_threshold = merit, feature, threshold
    for place in range(known):
        order[place] = constants[place]
    return best_feature, best_threshold, known + found


@_inlined
def _divide(
    column: np.ndarray, threshold: float, rows: np.ndarray, tallies: np.ndarray
) -> tuple[int, int]:
    """Move the rows that go left to the front. Return their count and their tally."""
    count = left = 0
    for place in range(rows.size):
        goes_left = column[rows[place]] <= threshold
        left += goes_left * tallies[place]
        _swap(rows, place, count)  # Two that go right may as well change places, with no branch.
        _swap(tallies, place, count)
        count += goes_left
    return count, left


@njit(**_OPTIONS)
def _grow(
    columns: _Columns,
    rows: np.ndarray,
    tallies: np.ndarray,
    shape: TreeShape,
    state: np.ndarray,
    order: np.ndarray,
    scratch: _Scratch,
    nodes: np.ndarray,
    totals: np.ndarray,
) -> tuple[int, int]:
    """Fill in the nodes and their tallies, depth first. Return their count and the depth."""
    constants = np.empty_like(order)
    count = deepest = 0
    waiting = [(0, rows.size, tallies.sum(), 0, 0, NO_CHILD)]
    while waiting:
        start, end, total, depth, known, right_of = waiting.pop()
        node, totals[count], deepest = nodes[count], total, max(deepest, depth)
        if right_of != NO_CHILD:
            nodes[right_of]["right_child"] = count
        its_rows, its_tallies = rows[start:end], tallies[start:end]
        (weight, positive), feature, threshold = _weights(total), NO_CUT, float(NO_CUT)
        if 0 < positive < weight and its_rows.size >= 2 * shape.smallest_leaf:
            feature, threshold, known = _choose_cut(
                columns,
                its_rows,
                its_tallies,
                total,
                shape,
                state,
                order,
                constants,
                known,
                scratch,
            )
        node["feature"], node["threshold"] = feature, threshold
        node["n_node_samples"], node["weighted_n_node_samples"] = its_rows.size, weight
        node["impurity"] = _impurity(total, shape.classifies)
        node["left_child"] = node["right_child"] = NO_CHILD
        node["missing_go_to_left"] = False
        if feature != NO_CUT:
            rows_left, left = _divide(columns.values[feature], threshold, its_rows, its_tallies)
            node["left_child"] = count + 1
            node["missing_go_to_left"] = 2 * rows_left > its_rows.size
            waiting.append((start + rows_left, end, total - left, depth + 1, known, count))
            waiting.append((start, start + rows_left, left, depth + 1, known, NO_CHILD))
        count += 1
    return count, deepest
