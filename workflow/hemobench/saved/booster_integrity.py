"""Validate XGBoost's serialised boosters before XGBoost reads them.

Its loader already follows the parent and child indexes, so a check after loading is too late.
"""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hemobench.saved.integrity import (
    LEAF,
    IntegrityError,
    check_equal,
    check_range,
    check_tree_structure,
)
from hemobench.saved.ubjson import decode_ubjson

NODE_ARRAYS = (
    "base_weights",
    "default_left",
    "left_children",
    "loss_changes",
    "parents",
    "right_children",
    "split_conditions",
    "split_indices",
    "split_type",
    "sum_hessian",
)


def validate_boosters(path: Path, schema: dict[str, Any]) -> None:
    """Raise ``IntegrityError`` if a booster in the skops archive has an invalid index or shape."""
    with zipfile.ZipFile(path) as archive:
        try:
            for member_name in _find_booster_members(schema):
                _validate_learner(decode_ubjson(archive.read(member_name))["Model"]["learner"])
        except KeyError as error:
            raise IntegrityError(f"Booster: the key {error} is missing") from None
        except (IntegrityError, TypeError, ValueError) as error:
            raise IntegrityError(f"Booster: {error}") from None


def _find_booster_members(schema: dict[str, Any]) -> Iterator[str]:
    stack: list[Any] = [schema]
    while stack:
        node = stack.pop()
        if isinstance(node, list):
            stack += node
        elif isinstance(node, dict):
            if (node.get("__module__"), node.get("__class__")) == ("xgboost.core", "Booster"):
                yield node["content"]["content"]["handle"]["file"]
            else:
                stack += node.values()


def _validate_learner(learner: dict[str, Any]) -> None:
    parameters, booster = learner["learner_model_param"], learner["gradient_booster"]
    feature_count = int(parameters["num_feature"])
    output_count = max(int(parameters["num_class"]), int(parameters["num_target"]))
    model = booster.get("gbtree", booster)["model"]
    if booster["name"] == "gblinear":
        check_equal("len(weights)", len(model["weights"]), (feature_count + 1) * output_count)
        return
    trees, boundaries = model["trees"], list(model["iteration_indptr"])
    check_equal("num_trees", int(model["gbtree_model_param"]["num_trees"]), len(trees))
    check_equal("len(tree_info)", len(model["tree_info"]), len(trees))
    check_equal("len(weight_drop)", len(booster.get("weight_drop", trees)), len(trees))
    check_range("tree_info", model["tree_info"], output_count)
    check_range("iteration_indptr", boundaries, len(trees) + 1)
    check_range("an iteration's tree count", np.diff(boundaries), len(trees) + 1)
    for index, tree in enumerate(trees):
        check_equal("a tree's id", tree["id"], index)
        _validate_tree(tree, feature_count)


def _validate_tree(tree: dict[str, Any], feature_count: int) -> None:
    node_count = int(tree["tree_param"]["num_nodes"])
    check_range("size_leaf_vector", int(tree["tree_param"]["size_leaf_vector"]), 2)
    for name in NODE_ARRAYS:
        check_equal(f"len({name})", len(tree[name]), node_count)
    left, right = np.asarray(tree["left_children"]), np.asarray(tree["right_children"])
    is_leaf = left == LEAF
    check_tree_structure(left, right, np.asarray(tree["split_indices"]), is_leaf, feature_count)
    # The predictor computes the right child as the left child plus one.
    check_range("right_children - left_children", (right - left)[~is_leaf], 2, start=1)
    check_range("parents", tree["parents"][1:], node_count)
    segment_ends = np.add(tree["categories_segments"], tree["categories_sizes"])
    check_range("categories_nodes", tree["categories_nodes"], node_count)
    check_equal("len(categories_segments)", len(segment_ends), len(tree["categories_nodes"]))
    check_equal(
        "the categorical split count", np.count_nonzero(tree["split_type"]), len(segment_ends)
    )
    check_range("categories_segments", tree["categories_segments"], len(tree["categories"]) + 1)
    check_range("a category segment's end", segment_ends, len(tree["categories"]) + 1)
