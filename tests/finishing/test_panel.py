import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from tests.support import finished_study, prose_of, study_of, table_of

from hemobench.config.study import Study
from hemobench.evaluation.metrics import AUC
from hemobench.families.panel import figures
from hemobench.reporting.tables import write_tables
from hemobench.saved.opening import load_model
from hemobench.saved.predicting import predict


def planted(log_odds, rows=500, columns=20, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, columns)).round(3)).add_prefix("x")
    positive = rng.random(rows) < expit(frame.eval(log_odds))
    return frame.assign(Diagnosis=np.where(positive, "positive", "negative"))


def run(frame, folder, **panel):
    config = study_of(families={"bedside": {"max_inputs": 1}}, panel=panel)
    study = finished_study(frame, folder, config)
    tables = {table.name: table.frame for table in write_tables(study, folder)}
    tests = tables["panel_tests"].set_index("test")
    return study, tables["panel_curve"], tests, set(tests.dropna().index)


def test_planted_tests_are_found_even_one_that_bends(tmp_path):
    frame = planted("1.3 * x3 - 1.2 * x11 + 0.9 * x7 ** 2 - 1")
    study, curve, tests, final = run(frame, tmp_path)
    assert final == {"x3", "x7", "x11"}
    assert tests["share of splits that chose it"][list(final)].min() == 1
    assert curve["AUC"][3] > curve["AUC"][1] + 0.08
    assert study.estimate(AUC, "panel").mean == pytest.approx(curve["AUC"][3], abs=0.01)

    scored = predict(
        load_model(tmp_path / "models" / "panel.skops"), table_of(frame[sorted(final)])
    )
    assert scored["probability"].notna().all()


def test_on_noise_the_curve_is_flat_at_chance(tmp_path):
    runs = [run(planted("0 * x0", 200, 40, seed), tmp_path) for seed in range(4)]
    curve = sum(curve.set_index("tests")["AUC"] for _, curve, *_ in runs) / 4
    assert list(curve.index[-2:]) == [30, 40]
    assert curve.between(0.44, 0.56).all()
    assert np.mean([study.estimate(AUC, "panel").mean for study, *_ in runs]) < 0.55
    assert "can't be told from guessing" in prose_of(runs[0][0])


def test_tests_come_together_and_a_cheap_twin_wins(tmp_path):
    frame = planted("1.5 * x0 + 1.2 * x1 + x2", columns=8)
    frame["x7"] = (frame["x0"] + 0.25 * frame["x7"]).round(3)
    keys = {"always": ["x2"], "tests": {"Pair": ["x1", "x5"]}}
    assert run(frame, tmp_path, **keys)[-1] == {"x0", "Pair"}
    _, curve, _, final = run(frame, tmp_path, **keys, costs={"x0": 20, "Pair": 2})
    assert final == {"x7", "Pair"}
    assert curve["cost"].iloc[[0, 2, -1]].tolist() == [0, 3, 26]


def test_where_no_test_adds_anything_the_panel_is_empty(tmp_path):
    study, *_, final = run(planted("2 * x0", columns=5), tmp_path, always=["x0"])
    assert not final
    assert "it is no test, beside x0" in prose_of(study)


@pytest.mark.parametrize("keys", [{}, {"panel": None}])
def test_the_key_alone_asks_for_a_panel_and_a_stored_config_keeps_that(keys):
    stored = study_of(**keys).model_dump(mode="json")
    assert ("panel" in Study(**stored).methods) == bool(keys)


def test_with_no_test_left_to_choose_the_report_is_still_made(tmp_path):
    config = study_of(families={"bedside": None}, panel={"always": ["x0", "x1"]})
    study = finished_study(planted("x0", 100, 2), tmp_path, config)
    assert not list(figures.curve(study))
    assert "panel_tests" not in [table.name for table in write_tables(study, tmp_path)]


def test_the_bedside_model_takes_no_constant_or_mostly_empty_column(tmp_path):
    frame, rng = planted("1.5 * x0", 300, 12), np.random.default_rng(1)
    sparse = frame.columns[4:12]
    frame[sparse] = frame[sparse].mask(rng.random((300, 8)) < 0.75)
    finished_study(frame, tmp_path, study_of(families={"bedside": None}))
    used = load_model(tmp_path / "models" / "bedside.skops").card.dictionary.features
    assert used[0] == "x0" and not set(used) & set(sparse)
