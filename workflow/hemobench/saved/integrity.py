"""Validate the stored arrays that compiled code indexes without bounds checks.

One invalid index there terminates the process, loops forever, or scores from unrelated memory.
Validators are selected by class name, so this module imports no estimator.
"""

from collections.abc import Callable, Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from scipy.sparse import issparse

LEAF = -1
BITSET_WORD_COUNT = 8


class IntegrityError(Exception):
    """A stored array has an invalid index or shape."""


def get_type_name(cls: type) -> str:
    return f"{cls.__module__}.{cls.__name__}"


def iterate_objects(root: Any) -> Iterator[tuple[Any, int | None]]:
    """Yield each object reachable from ``root``, with the number of columns that it receives.

    That number is the ``n_features_in_`` of the object or of its nearest ancestor.
    """
    stack: list[tuple[Any, Any]] = [(root, None)]
    visited = set()
    while stack:
        item, feature_count = stack.pop()
        if isinstance(item, str | int | float | type | FunctionType | ModuleType | None):
            continue
        if (id(item), feature_count) in visited:
            continue
        visited.add((id(item), feature_count))
        if isinstance(item, dict):
            children = list(item.values())
        elif isinstance(item, list | tuple | set):
            children = list(item)
        elif isinstance(item, np.ndarray | np.generic):
            children = list(item.flat) if item.dtype == object else []
        else:
            attributes = getattr(item, "__dict__", {})
            feature_count = attributes.get("n_features_in_", feature_count)
            children = list(attributes.values())
            yield item, feature_count
        stack += [(child, feature_count) for child in children]


def validate_arrays(pipeline: Any) -> None:
    """Raise ``IntegrityError`` if an object in ``pipeline`` has an invalid index or shape."""
    for item, feature_count in iterate_objects(pipeline):
        try:
            if issparse(item) and hasattr(item, "check_format"):
                item.check_format(full_check=True)
            for type_name in map(get_type_name, type(item).__mro__):
                if type_name in VALIDATORS:
                    VALIDATORS[type_name](item, feature_count)
        except (IntegrityError, AttributeError, TypeError, ValueError) as error:
            raise IntegrityError(f"{type(item).__name__}: {error}") from None


def check_range(name: str, indexes: Any, stop: int, start: int = 0) -> None:
    indexes = np.asarray(indexes)
    if (invalid := indexes[(indexes < start) | (indexes >= stop)]).size:
        raise IntegrityError(f"{name} has the value {invalid[0]}, outside [{start}, {stop})")


def check_equal(name: str, actual: Any, expected: Any) -> None:
    if actual != expected:
        raise IntegrityError(f"{name} is {actual}, expected {expected}")


def check_tree_structure(
    left: np.ndarray,
    right: np.ndarray,
    features: np.ndarray,
    is_leaf: np.ndarray,
    column_count: int,
) -> None:
    """Check that every path from node 0 ends at a leaf and reads only existing columns."""
    if not len(left):
        raise IntegrityError("the tree has no nodes")
    children = np.concatenate([left[~is_leaf], right[~is_leaf]])
    check_range("a child index", children, len(left), start=1)
    # A cycle that is reachable from the root gives some node a second parent.
    if (parent_counts := np.bincount(children, minlength=1)).max() > 1:
        raise IntegrityError(f"node {parent_counts.argmax()} has more than one parent")
    check_range("a feature index", features[~is_leaf], column_count)


def _validate_tree(tree: Any, feature_count: Any) -> None:
    check_equal("n_features", tree.n_features, feature_count)
    check_range("node_count", tree.node_count, tree.capacity + 1, start=1)
    left = tree.children_left
    check_tree_structure(left, tree.children_right, tree.feature, left == LEAF, feature_count)


def _validate_gradient_boosting(model: Any, feature_count: Any) -> None:
    """Check each tree's column count, since the compiled loop bypasses its input validation."""
    if not hasattr(model, "estimators_"):  # An unfitted template: a meta-estimator's argument.
        return
    check_equal("estimators_.shape[1]", model.estimators_.shape[1], model.n_trees_per_iteration_)
    for estimator in model.estimators_.flat:
        check_equal("a tree's n_features", estimator.tree_.n_features, feature_count)


def _validate_histogram_boosting(model: Any, feature_count: Any) -> None:
    if not hasattr(model, "_predictors"):
        return
    is_categorical = model._bin_mapper.is_categorical_.astype(bool)
    check_equal("is_categorical_.shape", is_categorical.shape, (feature_count,))
    for predictor in (predictor for stage in model._predictors for predictor in stage):
        nodes, bitsets = predictor.nodes, predictor.raw_left_cat_bitsets
        is_leaf = nodes["is_leaf"] != 0
        features = nodes["feature_idx"]
        check_tree_structure(nodes["left"], nodes["right"], features, is_leaf, feature_count)
        splits = nodes[~is_leaf & (nodes["is_categorical"] != 0)]
        check_equal("raw_left_cat_bitsets.shape[1]", bitsets.shape[1], BITSET_WORD_COUNT)
        check_range("bitset_idx", splits["bitset_idx"], len(bitsets))
        if not is_categorical[splits["feature_idx"]].all():
            raise IntegrityError("a categorical split reads a numeric feature")


def _validate_spatial_tree(tree: Any, feature_count: Any) -> None:
    data, indexes, nodes, bounds, _, _, node_count, *_ = tree.__getstate__()
    bound_count = 2 if type(tree).__name__ == "KDTree" else 1
    check_equal("data.shape[1]", data.shape[1], feature_count)
    check_equal("idx_array.shape", indexes.shape, (len(data),))
    check_range("idx_array", indexes, len(data))
    check_range("n_nodes", node_count, len(nodes) + 1, start=max(len(nodes), 1))
    check_equal("node_bounds.shape", bounds.shape, (bound_count, node_count, feature_count))
    check_range("idx_start", nodes["idx_start"], len(data) + 1)
    check_range("idx_end", nodes["idx_end"], len(data) + 1)
    check_range("a child index", 2 * np.flatnonzero(nodes["is_leaf"] == 0) + 2, node_count)


def _validate_neighbors(model: Any, feature_count: Any) -> None:
    if not hasattr(model, "_fit_X"):
        return
    check_equal("_fit_X.shape", model._fit_X.shape, (model.n_samples_fit_, feature_count))
    if hasattr(model, "classes_"):
        check_equal("_y.shape", model._y.shape, (model.n_samples_fit_,))
        check_range("_y", model._y, len(model.classes_))


def _validate_libsvm(model: Any, feature_count: Any) -> None:
    if not hasattr(model, "support_"):
        return
    is_classifier = model._impl in ("c_svc", "nu_svc")
    vector_count, class_count = len(model.support_), len(model._n_support)
    pair_count = class_count * (class_count - 1) // 2
    check_equal("len(_n_support)", class_count, len(model.classes_) if is_classifier else 2)
    check_range("support_", model.support_, model.shape_fit_[0])
    if model.kernel != "precomputed" and not callable(model.kernel):
        expected_shape = (vector_count, feature_count)
        check_equal("support_vectors_.shape", model.support_vectors_.shape, expected_shape)
    if is_classifier:
        check_range("_n_support", model._n_support, vector_count + 1)
        check_equal("_n_support.sum()", model._n_support.sum(), vector_count)
    check_equal("_dual_coef_.shape", model._dual_coef_.shape, (class_count - 1, vector_count))
    check_equal("_intercept_.shape", model._intercept_.shape, (pair_count,))
    if model._probA.size or model._probB.size:
        check_equal("_probA.shape", model._probA.shape, (pair_count,))
        check_equal("_probB.shape", model._probB.shape, (pair_count,))


def _validate_k_means(model: Any, feature_count: Any) -> None:
    if hasattr(model, "cluster_centers_"):
        check_equal("cluster_centers_.shape[1]", model.cluster_centers_.shape[1], feature_count)


VALIDATORS: dict[str, Callable[[Any, Any], None]] = {
    "sklearn.cluster._kmeans._BaseKMeans": _validate_k_means,
    "sklearn.ensemble._gb.BaseGradientBoosting": _validate_gradient_boosting,
    "sklearn.ensemble._hist_gradient_boosting.gradient_boosting.BaseHistGradientBoosting": (
        _validate_histogram_boosting
    ),
    "sklearn.neighbors._ball_tree.BallTree": _validate_spatial_tree,
    "sklearn.neighbors._base.NeighborsBase": _validate_neighbors,
    "sklearn.neighbors._kd_tree.KDTree": _validate_spatial_tree,
    "sklearn.svm._base.BaseLibSVM": _validate_libsvm,
    "sklearn.tree._tree.Tree": _validate_tree,
}
