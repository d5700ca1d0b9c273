"""A score, rule or risk is evaluated as published, in the patients who have its inputs."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from tests.support import OUTCOME, InMemory, cohort_of, finished_study, prose_of, study_of, table_of

from hemobench.config.study import Draw
from hemobench.data.cohorts.simulated import simulate
from hemobench.errors import InputError
from hemobench.evaluation.comparisons import gain_of
from hemobench.evaluation.metrics import AUC, SENSITIVITY, SPECIFICITY, net_benefit_at
from hemobench.evaluation.performance import MethodKey
from hemobench.evaluation.study import measure_methods
from hemobench.families.declared.trial import try_out
from hemobench.models.formula import LARGEST, FixedScore, FormulaValue
from hemobench.reporting.added_value import added_value, in_sentences
from hemobench.reporting.core.tables import tables_of
from hemobench.reporting.figures.comparators import plot_paired_curves
from hemobench.reporting.subject import subject_of
from hemobench.saved.opening import load_model
from hemobench.saved.predicting import predict

pytestmark = pytest.mark.xdist_group("published_scores")

FAMILIES = {"baselines": {"classifiers": ["LR"]}}
COMPARATORS = {
    "Score": {"score": "CRP"},
    "Cut-off": {"score": "CRP", "cutoff": 30},
    "Rule": {"score": "1 if CRP >= 30 else 0"},
    "Risk": {"risk": "1 / (1 + exp(2 - log(CRP)))"},
}


def simulate_missing_crp(row_count, seed=0):
    frame = simulate(row_count, seed, gaps=0)[["Age", "WBC", "Lymphocytes", "CRP", "Diagnosis"]]
    return frame.assign(CRP=frame["CRP"].where(np.arange(row_count) % 3 > 0))


@pytest.fixture(scope="module")
def complete_cases():
    frame = simulate_missing_crp(300).dropna()
    return frame.assign(y=1 * (frame["Diagnosis"] == "positive")).set_axis(frame.index + 1)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    config = study_of(
        families=FAMILIES, headline="LR", compare=COMPARATORS, thresholds=0.2, sensitivity=0.99
    )
    return finished_study(simulate_missing_crp(300), tmp_path_factory.mktemp("scores"), config)


@pytest.mark.parametrize("method", COMPARATORS)
def test_formula_scores_only_complete_cases(study, complete_cases, method):
    assert sorted(study.predictions(method)["row"]) == list(complete_cases.index)


def test_added_value_uses_complete_cases_for_both_methods(study, complete_cases):
    rows = study.predictions("LR").join(complete_cases["CRP"], on="row", how="inner")
    expected = [
        np.mean([roc_auc_score(fold["outcome"], fold[name]) for _, fold in rows.groupby("fold")])
        for name in ("CRP", "score")
    ]
    (table,) = added_value(study)
    line = table.frame.set_index(["against", "metric"]).loc["Score", "AUC"]
    assert line[["its value", "the model's", "patients"]].tolist() == pytest.approx(
        [*expected, 200]
    )
    tests = study.tested.t_tests.set_index(["metric", "method", "against"]).sort_index()
    assert tests.loc[("auc", "LR", "Score"), "difference"] == pytest.approx(np.diff(expected)[0])
    assert "in the 200 patients with all its inputs" in prose_of(study)


def test_curves_share_axes_only_on_same_rows(study):
    subject = subject_of(study)
    assert [each.name for each in subject.settings[0].methods if not each.is_drawn] == [
        *COMPARATORS
    ]
    (picture,) = plot_paired_curves(study)
    assert [axes.get_title() for axes in picture.figure.axes[::2]] == ["200 patients"] * 4
    results = next(table.frame for table in tables_of(subject) if table.name == "results")
    assert results["patients"].tolist() == [300, 200, 200, 200, 200]


@pytest.mark.parametrize("method", ["Cut-off", "Rule"])
def test_published_threshold_is_kept(study, complete_cases, method):
    is_positive, y = complete_cases["CRP"] >= 30, complete_cases["y"] == 1
    net_benefit = (is_positive & y).mean() - (is_positive & ~y).mean() * 0.2 / 0.8
    metrics = (SENSITIVITY, SPECIFICITY, net_benefit_at(0.2))
    assert [study.estimate(metric, method).mean for metric in metrics] == pytest.approx(
        [is_positive[y].mean(), 1 - is_positive[~y].mean(), net_benefit]
    )


def test_published_risk_is_not_recalibrated(study, complete_cases):
    expected = expit(np.log(complete_cases["CRP"]) - 2)
    assert study.predictions("Risk").sort_values("row")["score"].tolist() == pytest.approx(
        expected.tolist()
    )
    assert study.performance("Risk").estimates["brier"].mean == pytest.approx(
        brier_score_loss(complete_cases["y"], expected)
    )


@pytest.mark.parametrize(
    ("comparator", "message"),
    [
        ({"risk": "CRP / 100"}, "'risk' must be from 0 to 1"),
        ({"risk": "0.5 + (WBC == 7.125)"}, "outside that range in 1 of 900 rows"),
        ({"score": "log(-CRP)"}, "Only 0 of 900 rows"),
    ],
)
def test_check_rejects_unusable_formula(comparator, message):
    frame = simulate_missing_crp(900)
    frame.loc[500, "WBC"] = 7.125
    family = study_of(families=FAMILIES, compare={"A": comparator}).all_families["A"]
    with pytest.raises(InputError, match=message):
        try_out(family, cohort_of(frame))


@pytest.mark.parametrize(
    ("comparator", "message"),
    [
        ({"features": "Age", "cutoff": 1}, "'cutoff' is for"),
        ({"risk": "Age", "cutoff": 20}, "must be from 0 to 1"),
        ({"risk": "Age", "score": "Age"}, "give one of"),
        ({"score": "Age+" * 300 + "1"}, "1,201 characters, and the limit is 1,000"),
        ({"score": "(" * 300 + "Age" + ")" * 300}, "nested too deeply"),
    ],
)
def test_config_rejects_invalid_comparator(comparator, message):
    with pytest.raises(ValueError, match=message):
        study_of(compare={"A": comparator})


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        ({"grades": [1, 2, 3]}, "3 grades"),
        ({"classes": ["a", "b", "c"]}, "3 classes"),
        ({"positive": 1, "time": "Days", "horizon": [30, 90]}, "2 horizons"),
    ],
)
def test_config_rejects_risk_for_several_targets(outcome, message):
    cohort = {"file": "patients.csv", "outcome": "Status", **outcome}
    with pytest.raises(ValueError, match=f"one 'risk', but the outcome has {message}"):
        study_of(cohort=cohort, families=FAMILIES, compare={"A": {"risk": "CRP"}})


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("+".join("a" * 500), 1000),
        ("-" * 998 + "a", 2),
        ("abs(" * 190 + "a" + ")" * 190, 2),
        ("0<(" * 150 + "a" + ")<3" * 150, 1),
        ("a*" + "9" * 400, LARGEST),
    ],
    ids=["sum", "signs", "calls", "chained comparisons", "large integer"],
)
def test_long_formula_is_evaluated(formula, expected):
    assert FormulaValue(formula).fit_transform(pd.DataFrame({"a": [2.0]})).iloc[0, 0] == expected


@pytest.mark.parametrize("sign", [-1, 1])
def test_infinite_scores_rank_last_and_leave_other_risks_unchanged(sign):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(400, 1))
    y = 1 * (rng.random(400) < expit(2 * scores[:, 0]))
    scores[:20] = sign * LARGEST
    model, without = FixedScore().fit(scores, y), FixedScore().fit(scores[20:], y[20:])
    assert model.score_samples(scores[20:]) == pytest.approx(without.score_samples(scores[20:]))
    risks = model.score_samples(sign * np.array([[3], [1e3], [1e9], [LARGEST]]))
    assert (sign * np.diff(risks) > 0).all()


def test_gain_is_not_claimed_for_model_at_chance(tmp_path):
    rng = np.random.default_rng(1)
    y = np.arange(200) % 2
    frame = pd.DataFrame({"WBC": rng.normal(9, 1, 200), "Hb": rng.normal(13, 1, 200)}).round(2)
    frame["Diagnosis"] = np.where(y, "positive", "negative")
    config = study_of(families=FAMILIES, headline="LR", compare={"Hb alone": {"features": "Hb"}})
    study = finished_study(frame, tmp_path, config)
    key = MethodKey("leak_free", "5-fold", "Hb alone")
    rows = study.predictions("Hb alone")
    reversed_rows = rows.assign(score=expit(rng.normal(size=200) - 2 * rows["outcome"]))
    study.measured.by_method[key] = measure_methods(reversed_rows, config, study.cohort)[key]
    assert gain_of(study.performance(), study.performance("Hb alone"), AUC).low > 0
    assert "no gain is claimed" in next(in_sentences(study))


def test_results_table_includes_highest_auc(tmp_path):
    comparators = {f"Age {index}": {"score": f"Age + {index}"} for index in range(10)}
    comparators["Best"] = {"score": "-Hb"}
    frame = simulate(100, seed=0, gaps=0)[["Age", "WBC", "Diagnosis"]]
    frame["Hb"] = (
        np.random.default_rng(0).normal(13 - 2 * (frame["Diagnosis"] == "positive")).round(1)
    )
    config = study_of(families=FAMILIES, headline="Age 0", compare=comparators)
    study = finished_study(frame, tmp_path, config)
    highest = max(study.estimate(AUC, method).mean for method in config.methods)
    results = next(each.frame for each in tables_of(subject_of(study)) if each.name == "results")
    assert results["AUC"].max() == highest > results["AUC"].head(10).max()


def test_time_to_event_comparison_uses_complete_cases():
    frame, rng = simulate_missing_crp(300), np.random.default_rng(0)
    frame["Days"] = rng.integers(1, 100, 300)
    outcome = {"time": "Days", "horizon": [40, 60]}
    config = study_of(
        cohort={"file": "patients.csv", **OUTCOME, **outcome},
        families=FAMILIES,
        compare={"Score": COMPARATORS["Score"]},
    )
    cohort = cohort_of(frame, **outcome)
    predictions = InMemory(config, cohort).scored().of_question(1).predictions
    model, score = measure_methods(predictions, config, cohort.asking(1)).values()
    common = predictions[predictions["row"].isin(frame.dropna().index + 1)]
    expected = [each[AUC].mean for each in measure_methods(common, config, cohort).values()]
    assert score.patient_count == 200
    assert gain_of(model, score, AUC).mean == pytest.approx(expected[0] - expected[1])


def test_saved_formula_does_not_impute_inputs(tmp_path):
    frame = simulate_missing_crp(120)
    config = study_of(families=FAMILIES, compare={"A": {"score": "CRP + WBC"}}, save=["A"])
    finished_study(frame, tmp_path, config)
    predictions = predict(load_model(tmp_path / "models" / "A.skops"), table_of(frame))
    assert predictions["probability"].isna().tolist() == frame["CRP"].isna().tolist()


EXTERNAL_SITE = {"external": {"column": "Site", "values": ["B"]}}


def simulate_two_sites():
    frame = simulate(240, seed=0, gaps=0)[["Age", "WBC", "CRP", "Diagnosis"]]
    return frame.assign(Site=np.repeat(["A", "B"], 120))


def test_check_rejects_formula_with_input_only_at_external_site():
    frame = simulate_two_sites()
    frame.loc[:119, "CRP"] = np.nan
    family = study_of(families=FAMILIES, compare={"A": {"score": "CRP"}}).all_families["A"]
    with pytest.raises(InputError, match="Only 0 of 120 rows outside 'external'"):
        try_out(family, cohort_of(frame, **EXTERNAL_SITE))


def test_check_rejects_formula_with_too_few_complete_cases_per_draw():
    cohort = cohort_of(simulate_missing_crp(300))
    family = study_of(families=FAMILIES, compare={"A": {"score": "CRP"}}).all_families["A"]
    try_out(family, cohort, Draw(positive=20, negative=20))
    with pytest.raises(InputError, match="of a draw's 6 negative patients"):
        try_out(family, cohort, Draw(positive=20, negative=6))


@pytest.mark.parametrize("headline", ["LR", "A"])
def test_formula_with_one_external_patient_reports_only_count(tmp_path, headline):
    frame = simulate_two_sites()
    frame.loc[121:, "CRP"] = np.nan
    config = study_of(
        cohort={"file": "patients.csv", **OUTCOME, **EXTERNAL_SITE},
        families=FAMILIES,
        compare={"A": {"score": "CRP"}},
        headline=headline,
    )
    study = finished_study(frame, tmp_path, config)
    assert (study.methods("5-fold"), study.methods("external")) == (["LR", "A"], ["LR"])
    assert study.count_complete_cases("external") == {"A": 1}
    prose = prose_of(study)
    assert "AUC was undefined" not in prose
    assert ("1 patient had all the inputs" in prose) == (headline == "LR")


def test_calibration_slope_omits_published_risks_of_zero_and_one(tmp_path):
    frame = simulate(200, seed=0, gaps=0)[["Age", "WBC", "CRP", "Diagnosis"]]
    formula = "0 if Age < 40 else 1 if Age > 80 else CRP / (CRP + 20)"
    config = study_of(families=FAMILIES, compare={"A": {"risk": formula}})
    study = finished_study(frame, tmp_path, config)
    rows, estimates = study.predictions("A"), study.performance("A").estimates
    finite = rows[frame["Age"].between(40, 80).to_numpy()[rows["row"] - 1]]
    line = LogisticRegression(C=np.inf, tol=1e-8).fit(logit(finite[["score"]]), finite["outcome"])
    slope = estimates["calibration_slope"]
    assert slope.ci_low < slope.mean == pytest.approx(line.coef_[0, 0], abs=1e-4)
    assert estimates["brier"].mean == pytest.approx(
        brier_score_loss(rows["outcome"], rows["score"])
    )
    note = f"exactly 0 or 1 to {200 - len(finite)} patients"
    results = next(table for table in tables_of(subject_of(study)) if table.name == "results")
    assert note in results.caption
    assert note in prose_of(study)
