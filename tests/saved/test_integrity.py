"""A model file with an invalid stored index or shape is rejected before it is used."""

import io
import json
import zipfile

import numpy as np
import pytest
import skops.io
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.datasets import make_classification
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    IsolationForest,
)
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR, OneClassSVM
from sklearn.tree import DecisionTreeClassifier
from tests.support import ROOT
from xgboost import XGBClassifier

from hemobench.errors import InputError
from hemobench.saved.booster_integrity import validate_boosters
from hemobench.saved.integrity import IntegrityError, check_tree_structure, validate_arrays
from hemobench.saved.opening import load_model
from hemobench.saved.ubjson import decode_ubjson

FIXTURES = ROOT / "tests" / "fixtures" / "format-2"
X, Y = make_classification(60, 5, random_state=0)


def copy_with_edit(model, output_directory, edit_member):
    """Copy a fixture, changing the first member for which ``edit_member`` returns bytes."""
    path, is_edited = output_directory / "model.skops", False
    with zipfile.ZipFile(FIXTURES / f"{model}.skops") as source, zipfile.ZipFile(path, "w") as copy:
        for name in source.namelist():
            data = source.read(name)
            if not is_edited and (edited := edit_member(name, data)):
                data, is_edited = edited, True
            copy.writestr(name, data)
    assert is_edited
    return path


def serialize_array(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def set_root_field(field, value):
    def edit_member(name, data):
        nodes = np.load(io.BytesIO(data)) if name.endswith(".npy") else np.empty(0)
        if field not in (nodes.dtype.names or ()):
            return None
        nodes[field][0] = value
        return serialize_array(nodes)

    return edit_member


def set_booster_item(key, index, value):
    def edit_member(_, data):
        header = f"{key}[$l#L".encode()
        if header not in data:
            return None
        start = data.index(header) + len(header) + 8 + 4 * index
        return data[:start] + value.to_bytes(4, signed=True) + data[start + 4 :]

    return edit_member


@pytest.mark.parametrize(
    ("model", "edit_member", "message"),
    [
        ("pipelines/Trees", set_root_field("left_child", 10**9), "child index.*1000000000"),
        ("pipelines/Trees", set_root_field("left_child", 0), "child index"),
        ("pipelines/Trees", set_root_field("right_child", -1), "child index"),
        ("pipelines/Trees", set_root_field("right_child", 1), "more than one parent"),
        ("pipelines/Trees", set_root_field("feature", 10), "feature index"),
        ("binary/GBDT", set_root_field("feature", -7), "feature index"),
        ("pipelines/Histogram", set_root_field("left", 10**9), "child index"),
        ("pipelines/Histogram", set_root_field("feature_idx", 10), "feature index"),
        ("pipelines/Histogram", set_root_field("is_categorical", 1), "bitset_idx"),
        ("pipelines/Neighbors", set_root_field("idx_end", 10**9), "idx_end"),
        ("binary/XGBoost", set_booster_item("left_children", 0, 10**9), "child index"),
        ("binary/XGBoost", set_booster_item("left_children", 1, 1), "more than one parent"),
        ("binary/XGBoost", set_booster_item("parents", 1, 10**9), "parents"),
        ("binary/XGBoost-recalibrated", set_booster_item("split_indices", 0, 10), "feature index"),
        ("binary/XGBoost", lambda name, data: name.endswith(".bin") and data[:-99], "UBJSON"),
    ],
)
def test_load_model_rejects_invalid_index(tmp_path, model, edit_member, message):
    with pytest.raises(InputError, match=f"'model.skops' is damaged.*{message}"):
        load_model(copy_with_edit(model, tmp_path, edit_member))


def test_predict_reports_invalid_index(tmp_path, command):
    path = copy_with_edit("pipelines/Trees", tmp_path, set_root_field("left_child", 10**9))
    patients = FIXTURES / "pipelines" / "new-patients.csv"
    assert "is damaged" in command("predict", path, patients, "--out", "out.csv", fails=True)


def test_predict_reports_shape_error_from_numpy(tmp_path, command):
    pipeline = load_model(FIXTURES / "binary" / "bedside.skops").pipeline
    pipeline[-1].lines_ = np.zeros(99)
    skops.io.dump(pipeline, path := tmp_path / "model.skops")
    patients = FIXTURES / "binary" / "new-patients.csv"
    output = command("predict", path, patients, "--out", "out.csv", fails=True)
    assert "Scoring with the model 'bedside' failed" in output


@pytest.mark.parametrize(
    ("estimator", "attribute", "corrupt"),
    [
        (SVC(), "support_vectors_", lambda array: array[:-1]),
        (SVC(), "support_vectors_", lambda array: array[:, :-1]),
        (SVC(), "support_", lambda array: array[:-1]),
        (SVC(), "_n_support", lambda array: array + np.array([1000, -1000])),
        (SVC(), "_dual_coef_", lambda array: array[:, :-1]),
        (SVC(), "_intercept_", lambda array: array[:0]),
        (KNeighborsClassifier(), "_y", lambda array: array + 5),
        (KNeighborsClassifier(), "_fit_X", lambda array: array[:, :-1]),
        (DecisionTreeClassifier(), "n_features_in_", lambda count: count - 1),
        (GradientBoostingClassifier(n_estimators=2), "n_features_in_", lambda count: count - 1),
        (GradientBoostingClassifier(n_estimators=2), "estimators_", np.transpose),
        (KMeans(2), "cluster_centers_", lambda array: array[:, :-1]),
    ],
)
def test_validate_arrays_rejects_inconsistent_shape(estimator, attribute, corrupt):
    validate_arrays(estimator.fit(X, Y))
    setattr(estimator, attribute, corrupt(getattr(estimator, attribute)))
    with pytest.raises(IntegrityError, match=type(estimator).__name__ + "|Tree"):
        validate_arrays(make_pipeline(estimator))


@pytest.mark.parametrize(
    "estimator",
    [
        AdaBoostClassifier(n_estimators=2),
        BaggingClassifier(GradientBoostingClassifier(n_estimators=2), 2, max_features=2),
        CalibratedClassifierCV(KNeighborsClassifier(algorithm="ball_tree", leaf_size=3), cv=2),
        DecisionTreeClassifier(max_leaf_nodes=6, ccp_alpha=0.01),
        HistGradientBoostingClassifier(max_iter=3, categorical_features=[0], min_samples_leaf=2),
        IsolationForest(n_estimators=2, max_features=2),
        KNeighborsRegressor(),
        OneClassSVM(),
        SVR(),
        XGBClassifier(n_estimators=3, booster="dart"),
        XGBClassifier(n_estimators=3, booster="gblinear"),
        XGBClassifier(n_estimators=3, tree_method="exact", gamma=3),
        XGBClassifier(n_estimators=3, grow_policy="lossguide", num_parallel_tree=2),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.filterwarnings("ignore:.*deprecated")
def test_validation_accepts_fitted_estimator(tmp_path, estimator):
    features = np.column_stack([(Y + np.arange(len(Y)) % 2) % 3, X])
    skops.io.dump(estimator.fit(features, Y), path := tmp_path / "model.skops")
    with zipfile.ZipFile(path) as archive:
        assert validate_boosters(path, json.loads(archive.read("schema.json"))) is None
    assert validate_arrays(estimator) is None


def test_decode_ubjson_matches_xgboost_json():
    booster = XGBClassifier(n_estimators=3).fit(X, Y).get_booster()
    decoded = decode_ubjson(bytes(booster.save_raw("ubj")))
    actual, expected = (
        json.loads(text, parse_float=np.float32)
        for text in (json.dumps(decoded, default=np.ndarray.tolist), booster.save_raw("json"))
    )
    assert actual == expected


@given(st.lists(st.tuples(st.integers(-2, 5), st.integers(-2, 5)), min_size=1, max_size=5))
def test_accepted_tree_terminates_within_bounds(children):
    left, right = np.array([(1, 2), *children]).T
    try:
        check_tree_structure(left, right, np.zeros(len(left)), left == -1, 1)
    except IntegrityError:
        return
    frontier = [0]
    for _ in left:
        frontier = [side[node] for node in frontier if left[node] != -1 for side in (left, right)]
        assert all(0 < node < len(left) for node in frontier)
    assert frontier == []
