import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from tests.support import InMemory, audit_of, cohort_of

from hemobench.config.formula import parse_formula
from hemobench.data.cohorts.simulated import simulate
from hemobench.errors import InputError
from hemobench.models.formula import FormulaValue

PATIENTS = pd.DataFrame(
    {
        "Age": [40.0, 70, 60],
        "Hb (g/dL)": [16.0, 9, np.nan],
        "Sex": pd.Categorical(["female", "male", "male"]),
        "Smoker": pd.Categorical(["0", "1", "1"]),
    }
)


def values(formula):
    return FormulaValue(formula).fit_transform(PATIENTS).iloc[:, 0].tolist()


@pytest.mark.parametrize(
    ("formula", "by_hand"),
    [
        ("Age / sqrt(`Hb (g/dL)`) ^ 2", [2.5, 70 / 9, 4.8]),
        ("(Age > 50) + (Sex == 'Male') + 2*Smoker", [0, 4, 4]),
        ("50 < Age ≤ 60 or not Smoker", [1, 0, 1]),
        ("min(Age, 65) × (0.5 if Sex == 'female' else 1e0)", [20, 65, 60]),
        ("log(Age - 50)", [np.log(200) / 2, np.log(20), np.log(10)]),
    ],
)
def test_by_hand(formula, by_hand):
    assert values(formula) == pytest.approx(by_hand)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("__import__('os').system('true')", "calls something other"),
        ("Age.real", "not arithmetic"),
        ("[Age for Age in Age]", "not a formula"),
        ("'a' * 9 + Age", "quoted text"),
        ("Hb (g/dL) Age", "backticks"),
        ("sqrt(Age, 2)", "can't take 2"),
        ("1 + 1", "names no column"),
        ("Sex * 2", 'write .Sex == "male"'),
        ("Sex == 'males'", "Did you mean 'male'"),
    ],
)
def test_what_is_not_arithmetic_on_columns_is_refused(formula, message):
    with pytest.raises(InputError, match=message):
        values(formula)


@given(st.lists(st.sampled_from([*"+-*/^()<=,.'`9 ", "Age", "max", " if ", " else ", " or "])))
def test_any_text_gives_numbers_or_a_message(pieces):
    try:
        known = set(parse_formula("".join(pieces)).columns.values()) <= set(PATIENTS)
        assert not known or np.isfinite(values("".join(pieces))).all()
    except InputError as error:
        assert str(error)


@pytest.mark.parametrize("cutoff", [None, 3])
def test_a_score_keeps_its_own_auc_and_cutoff(cutoff):
    frame = simulate(200, seed=0)
    study = audit_of({"score": "Neutrophils / Lymphocytes", "cutoff": cutoff})
    rows = InMemory(study, cohort_of(frame)).scored().predictions
    ratio = (frame["Neutrophils"] / frame["Lymphocytes"]).to_numpy()[rows["row"] - 1]
    for _, fold in rows.assign(ratio=ratio).groupby("fold"):
        aucs = [roc_auc_score(fold["outcome"], fold[name]) for name in ("score", "ratio")]
        assert aucs[0] == pytest.approx(aucs[1])
    if cutoff:
        assert np.array_equal(rows["predicted"], ratio >= cutoff)
    else:
        assert rows["score"].mean() == pytest.approx(rows["outcome"].mean(), abs=0.01)
