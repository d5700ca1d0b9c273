"""Tables, figures and sentences hold the values that scikit-learn gets from the predictions."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from tests.support import finished_study, prose_of, study_of

from hemobench.data.cohorts.simulated import simulate
from hemobench.reporting.figures import MAKERS, methods
from hemobench.reporting.page import render
from hemobench.reporting.sections.report import report_of
from hemobench.reporting.tables import write_tables
from hemobench.reporting.tables.cohort import equation

pytestmark = pytest.mark.xdist_group("report values")

FRAME = simulate(150, seed=3, prevalence=0.3)
PROTOCOLS = {
    "published": None,
    "leak_free": None,
    "after_impute": {"split_after": "impute"},
    "leak_free_shuffled": None,
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    baselines = {"classifiers": ["LR", "SVM"], "chain": ["impute", "scale", "resample"]}
    config = study_of(
        families={"baselines": baselines},
        schemes=["3-fold"],
        repeats=2,
        protocols=PROTOCOLS,
        subgroups=["Sex"],
        prevalence=0.05,
    )
    return finished_study(FRAME, tmp_path_factory.mktemp("study"), config)


@pytest.fixture(scope="module")
def table(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    write_tables(study, folder)
    return lambda name: pd.read_csv(folder / f"{name}.csv", index_col=0)


@pytest.fixture(scope="module")
def axes(study):
    return {picture.name: picture.figure.axes for make in MAKERS for picture in make(study)}


def expected(study, name, method="LR", protocol="leak_free", rows=None):
    """The mean over folds of AUC, and over repeats of anything else."""
    scored = study.measured.scored.predictions.query("method == @method and protocol == @protocol")
    scored = scored if rows is None else scored[scored["row"].isin(rows)]
    function, column = {
        "AUC": (sk.roc_auc_score, "score"),
        "Brier score": (sk.brier_score_loss, "score"),
        "sensitivity": (sk.recall_score, "predicted"),
        "specificity": (lambda *both: sk.recall_score(*both, pos_label=0), "predicted"),
        "G-mean": (lambda *both: sk.recall_score(*both, average=None).prod() ** 0.5, "predicted"),
        "accuracy": (sk.accuracy_score, "predicted"),
        "PPV": (sk.precision_score, "predicted"),
    }[name]
    units = scored.groupby(["repeat", "fold"] if name == "AUC" else "repeat")
    return np.mean([function(unit["outcome"], unit[column]) for _, unit in units])


@pytest.mark.parametrize(
    ("name", "listed", "metrics"),
    [
        ("performance", ["LR", "SVM"], ["AUC", "G-mean", "sensitivity", "specificity"]),
        ("predictive_values", ["LR", "SVM"], ["PPV"]),
        ("probabilities", ["LR"], ["Brier score"]),
    ],
)
def test_each_methods_line(study, table, name, listed, metrics):
    shown = table(name)
    assert list(shown.index) == listed
    for metric in metrics:
        values = [expected(study, metric, method) for method in listed]
        assert shown[metric].tolist() == pytest.approx(values)
        assert shown[metric].between(shown[f"{metric} low"], shown[f"{metric} high"]).all()


def test_the_headline_table_has_each_protocol_and_marks_the_leaky_ones(study, table):
    shown = table("headline")
    labels = ["published (leaky)", "leak_free", "after_impute (leaky)", "leak_free_shuffled"]
    values = [expected(study, "AUC", protocol=name) for name in PROTOCOLS]
    assert shown.loc[labels, "AUC"].tolist() == pytest.approx(values)
    assert shown.loc[labels, "AUC low"].isna().tolist() == [True, False, True, False]
    assert shown.loc["calling everyone negative", "accuracy"] == pytest.approx(0.7)


def test_what_each_move_of_the_split_adds(study, table):
    order = ("leak_free", "after_impute", "published")
    values = [expected(study, "AUC", protocol=name) for name in order]
    rungs = table("ladder").head(3)
    leaks = ["none", "imputation before the split", "scaling and resampling before the split"]
    assert rungs["leak added"].tolist() == leaks
    assert rungs["added"].tolist()[1:] == pytest.approx(np.diff(values), abs=1e-7)


def test_a_gain_is_the_headline_method_less_the_other(study, table):
    gain = expected(study, "AUC") - expected(study, "AUC", "SVM")
    assert table("headline_tests").loc["SVM", "difference"] == pytest.approx(gain)


def test_a_subgroup_has_its_own_patients(study, table):
    women = FRAME["Sex"] == "female"
    line = table("subgroups").set_index("level").loc["female"]
    events = (FRAME["Diagnosis"][women] == "positive").sum()
    assert (line["rows"], line["events"]) == (women.sum(), events)
    rows = FRAME.index[women] + 1
    assert line["sensitivity"] == pytest.approx(expected(study, "sensitivity", rows=rows))


def test_the_patients_are_described_by_outcome(table):
    by_outcome = FRAME.groupby("Diagnosis")["CRP"]
    line = table("characteristics").loc["CRP"]
    assert by_outcome.std().between(10, 99).all()  # So two digits of each are whole numbers.
    assert line[["negative", "positive"]].tolist() == by_outcome.mean().round().tolist()
    assert line["positive sd"] == round(by_outcome.std()["positive"])
    assert table("features").loc["CRP", "missing"] == FRAME["CRP"].isna().sum()


def test_the_bars_and_dots_stand_at_their_values(study, axes, monkeypatch):
    for panel, metric in zip(axes["headline"], ("AUC", "accuracy"), strict=True):
        values = [expected(study, metric, protocol=name) for name in PROTOCOLS]
        assert [bar.get_width() for bar in panel.patches] == pytest.approx(values)
    monkeypatch.setattr(methods, "MOST_METHODS", 1)
    (panel,) = next(methods.intervals(study)).figure.axes
    dots = [line.get_xdata()[0] for line in panel.lines if line.get_marker() == "o"]
    assert dots == pytest.approx([expected(study, "AUC", method) for method in ("LR", "SVM")])


def test_the_area_under_each_drawn_curve_is_its_auc(study, axes):
    for panel, protocol in zip(axes["roc"], PROTOCOLS, strict=True):
        for line, method in zip(panel.lines, ("LR", "SVM"), strict=False):
            area = np.trapezoid(line.get_ydata(), line.get_xdata())
            assert area == pytest.approx(expected(study, "AUC", method, protocol), abs=0.01)


def test_the_decision_curve_is_the_net_benefit(study, axes):
    rows, line = study.predictions(), axes["decision"][0].lines[0]
    for threshold, drawn in line.get_xydata()[::10]:
        acted_on = rows["outcome"][rows["score"] >= threshold]
        harm = (acted_on == 0).sum() * threshold / (1 - threshold)
        assert drawn == pytest.approx((acted_on.sum() - harm) / len(rows))


def test_an_equation_from_resampled_rows_is_not_called_a_risk(study):
    (shown,) = equation(study)
    assert "The risk is" not in shown.caption
    assert "not a patient's risk" in shown.caption


def test_the_page_gives_the_same_figures_in_words(study, tmp_path):
    text = prose_of(study)
    assert f"the sensitivity was {expected(study, 'sensitivity'):.0%}" in text
    assert f"the specificity {expected(study, 'specificity'):.0%}" in text
    assert f"had an AUC of {expected(study, 'AUC'):.2f}" in text
    assert f"It was {expected(study, 'AUC', protocol='leak_free_shuffled'):.2f}." in text

    page = render(report_of(study, write_tables(study, tmp_path)), tmp_path)
    cells = r'id="table-results".*?>Logistic regression</th><td>(?:<[^>]*>)?([\d.]+)'
    first_cell = re.search(cells, page, re.DOTALL)[1]
    assert first_cell == f"{expected(study, 'AUC'):.2f}"


def test_a_leak_outside_the_headline_method_is_reported(tmp_path):
    baselines = {"classifiers": ["LR"], "chain": ["impute", "select"]}
    protocols = {
        "leak_free": None,
        "published": None,
        "after": {"split_after": "scale"},
        "one": {"change": {"steps.select.max_features": 1}},
    }
    families = {"recommended": None, "baselines": baselines}
    config = study_of(families=families, schemes=["2-fold"], protocols=protocols)
    study = finished_study(FRAME, tmp_path, config)
    text = prose_of(study)
    assert "the recommended ensemble has no leak" in text
    assert f"logistic regression is {expected(study, 'AUC', protocol='published'):.3f}" in text
    assert "ensemble had no leak; logistic regression had imputation before the split." in text

    tables = {table.name: table.stored for table in write_tables(study, tmp_path)}
    assert set(tables["ladder"]["method"]) == set(tables["readings"]["method"]) == {"LR"}
    assert tables["readings"]["change"].iloc[-1] == "steps.select.max_features = 1"


def test_families_that_select_differently_are_counted_apart(tmp_path):
    families = {
        "recommended": {"chain": ["impute", "select"]},
        "baselines": {"classifiers": ["LR"], "chain": ["impute", "resample", "select"]},
    }
    steps = {"select": {"trees": 20, "max_features": 6, "tuning": {"agents": 4, "iterations": 1}}}
    study = finished_study(FRAME, tmp_path, study_of(families=families, steps=steps))
    write_tables(study, tmp_path)
    counts = pd.read_csv(tmp_path / "fitting.csv").set_index("fact")["mean"]
    shares = pd.read_csv(tmp_path / "ranking.csv")["selected_share"]
    assert counts["features selected (recommended)"] == pytest.approx(shares.sum())
    assert "features selected (baselines)" in counts
