"""Cut-offs in each direction."""

import numpy as np
import pandas as pd
import pytest
import yaml

from hemobench.config.cohort import CohortConfig
from hemobench.config.outcome import Outcome
from hemobench.data.outcome import PAST_A_LIMIT, read_outcome
from tests.outcomes import results
from tests.support import table_of

UNCLEAR = PAST_A_LIMIT


@pytest.mark.parametrize(
    ("cutoff", "query", "phrase"),
    [
        ("<1", "Excess < 1", "under 1"),
        ("≤ -1", "Excess <= -1", "-1 or less"),
        (">0", "Excess > 0", "over 0"),
        (">=1", "Excess >= 1", "1 or more"),
        ("0", "Excess >= 0", "0 or more"),
        ("-0,5", "Excess >= -0.5", "-0.5 or more"),
    ],
)
def test_cutoff_option_matches_pandas_query(command, tmp_path, cutoff, query, phrase):
    rng = np.random.default_rng(0)
    frame = results(100, rng)[0].assign(Excess=rng.integers(-4, 5, 100))
    frame.to_csv("t.csv", index=False)
    command("init", "t.csv", "--outcome", "Excess", "--cutoff", cutoff)
    command("check", ".")
    outcomes = pd.read_csv("results/t/cohort.csv")["outcome"]
    assert outcomes.tolist() == frame.eval(query).astype(int).tolist()
    cohort = yaml.safe_load((tmp_path / "config.yaml").read_text())["studies"]["t"]["cohort"]
    stored = Outcome.among(cohort).model_dump(mode="json")
    assert Outcome(**stored).in_words() == f"'Excess' being {phrase}"


@pytest.mark.parametrize(
    ("cutoff", "expected"),
    [
        (5, [0, UNCLEAR, 1, 1, 1, UNCLEAR, UNCLEAR]),
        (">5", [0, 0, 0, UNCLEAR, 1, UNCLEAR, UNCLEAR]),
        ("<5", [1, UNCLEAR, 0, 0, 0, UNCLEAR, UNCLEAR]),
        ("<=5", [1, 1, 1, UNCLEAR, 0, UNCLEAR, UNCLEAR]),
        ("<3", [UNCLEAR, UNCLEAR, 0, 0, 0, UNCLEAR, 0]),
    ],
)
def test_detection_limits_are_intervals(cutoff, expected):
    cells = ["<5", "<=5", "5", ">=5", ">5", "<6", ">4", *map(str, range(1, 15))]
    config = CohortConfig(file="t.csv", outcome="CRP", cutoff=cutoff)
    assert read_outcome(table_of(pd.DataFrame({"CRP": cells})), config).tolist()[:7] == expected


def test_stored_numeric_cutoff_keeps_its_form():
    assert Outcome(outcome="Hb", cutoff=">=12").model_dump()["cutoff"] == 12
    assert Outcome(outcome="Hb", cutoff=12).cutoff_limit == (">=", 12)


@pytest.mark.parametrize("text", ["1,000", "10,12", ".nan", ".inf", ">5", "low"])
def test_config_rejects_ambiguous_cutoff(text):
    with pytest.raises(ValueError, match="cutoff"):
        Outcome(outcome="Hb", **yaml.safe_load(f"cutoff: {text}"))


def test_validation_report_words_a_cutoff_from_below(command, tmp_path):
    frame = results(100, np.random.default_rng(0))[0]
    frame.assign(Risk=1 - frame["Hb"] / 40 - frame["CRP"] / 80).to_csv("t.csv", index=False)
    outcome = ["--outcome", "Hb", "--cutoff", "<9"]
    output = command("validate", "t.csv", "--risk", "Risk", *outcome, "--dir", "out")
    assert f"of whom {(frame['Hb'] < 9).sum()} " in output
    assert "Hb under 9" in (tmp_path / "out/report.html").read_text("utf-8")
