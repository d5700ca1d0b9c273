"""Growing scikit-learn's trees with its own compiled builder, without its wrappers.

On a few hundred rows a tree takes less time to grow than its estimator takes to be cloned, seeded
and checked, and a study grows tens of thousands. This is the one module that reaches below
scikit-learn's public classes. Its minor version is pinned, and the tests hold each ensemble that
is built here to the public class, bit for bit.
"""

from typing import NamedTuple

import numpy as np
from sklearn._loss import HalfBinomialLoss
from sklearn.tree._criterion import MSE, Gini
from sklearn.tree._splitter import BestSplitter, RandomSplitter
from sklearn.tree._tree import NODE_DTYPE, DepthFirstTreeBuilder, Tree

__all__ = ["NODE_DTYPE", "HalfBinomialLoss", "Tree"]

LARGEST_INT = np.iinfo(np.int32).max


class TreeShape(NamedTuple):
    """How each tree of an ensemble is grown."""

    features_tried: int
    classifies: bool = False
    """Whether it splits labels 0 and 1 by Gini impurity, or else numbers by squared error."""
    random_cuts: bool = False
    smallest_leaf: int = 1
    depth: int = LARGEST_INT

    def grow(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, rng: np.random.RandomState
    ) -> Tree:
        """One tree, on an ``X`` from :func:`for_growing` and on floats."""
        classes, leaf = np.array([2 if self.classifies else 1], np.intp), self.smallest_leaf
        criterion = Gini(1, classes) if self.classifies else MSE(1, len(y))
        kind = RandomSplitter if self.random_cuts else BestSplitter
        splitter = kind(criterion, self.features_tried, leaf, 0.0, rng, None)
        tree = Tree(X.shape[1], classes, 1)
        builder = DepthFirstTreeBuilder(splitter, 2 * leaf, leaf, 0.0, self.depth, 0.0)
        builder.build(tree, X, y.reshape(-1, 1), weights, None)
        return tree


def tree_from(nodes: np.ndarray, shares: np.ndarray, features: int, depth: int) -> Tree:
    """A tree that was grown elsewhere, with a line of ``shares`` for each node. Both are copied."""
    tree = Tree(features, np.array(shares.shape[1:], np.intp), 1)
    values = np.ascontiguousarray(shares[:, None])
    tree.__setstate__(
        {"max_depth": depth, "node_count": len(nodes), "nodes": nodes, "values": values}
    )
    return tree


def for_growing(X: np.ndarray) -> np.ndarray:
    """A split reads one column at a time."""
    return np.asfortranarray(X, np.float32)


def for_predicting(X: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(X, np.float32)
