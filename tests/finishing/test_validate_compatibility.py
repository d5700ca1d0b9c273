"""``validate`` accepts only the model's own outcome, in patients that it was not fitted on."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from tests.outcomes import followed, results
from tests.support import ROOT, table_of

from hemobench.commands.outcome_compatibility import get_competing_event_notes, resolve_outcome
from hemobench.config.cohort import CohortConfig
from hemobench.config.outcome import Outcome
from hemobench.data.dictionary import Dictionary
from hemobench.data.training_match import is_training_table
from hemobench.data.units import ranges_of
from hemobench.errors import InputError
from hemobench.saved.card import Card

FORMAT_2 = ROOT / "tests" / "fixtures" / "format-2"
DEATH = {"outcome": "Status", "positive": "dead"}
FIVE_YEARS = {**DEATH, "time": "t", "horizon": 5, "time_unit": "years"}


def resolve_requested_outcome(fitted, requested, model_time_unit=None, **columns):
    card = Card(
        method="LR",
        threshold=0.5,
        holds_training_rows="no",
        dictionary=Dictionary(columns={}, features=[], laboratory=[]),
        quantiles={},
        outcome=Outcome(**fitted),
    )
    names = filter(None, [requested["outcome"], requested.get("time")])
    table = table_of(pd.DataFrame(dict.fromkeys(names, range(3, 9)) | columns))
    return resolve_outcome(CohortConfig(file="t.csv", **requested), table, card, model_time_unit)


def expect_error(message):
    return pytest.raises(InputError, match=message) if message else nullcontext()


@pytest.mark.parametrize(
    ("time", "horizon"), [("Years", 5), ("Days", 1826), ("Days", 1825), ("Months", 60), ("t", 5)]
)
def test_same_horizon_is_accepted_in_any_unit(time, horizon):
    config = resolve_requested_outcome(FIVE_YEARS, DEATH | {"time": time, "horizon": horizon})
    assert config.time_unit == ("years" if time == "t" else time.lower())


@pytest.mark.parametrize(
    ("time", "horizon", "message"),
    [
        ("Years", 1, "Give --horizon 5"),
        ("Days", 365, "Give --horizon 1826"),
        ("Months", 5, "Give --horizon 60"),
        ("futime", 5, "Give --time-unit"),
        ("Years", [1, 5], "Give --horizon 5"),
    ],
)
def test_other_horizon_is_rejected(time, horizon, message):
    with expect_error(message):
        resolve_requested_outcome(FIVE_YEARS, DEATH | {"time": time, "horizon": horizon})


def test_model_without_time_unit_needs_equal_horizon_or_its_unit():
    fitted = DEATH | {"time": "t", "horizon": [365, 1826]}
    assert resolve_requested_outcome(fitted, fitted | {"time": "futime"}).horizon == [365, 1826]
    in_years = DEATH | {"time": "Years", "horizon": [1, 5]}
    with expect_error("--model-time-unit"):
        resolve_requested_outcome(fitted, in_years)
    assert resolve_requested_outcome(fitted, in_years, "days").horizon == [1, 5]
    with expect_error("Give --horizon 0.99932 --horizon 4.9993"):
        resolve_requested_outcome(fitted, in_years | {"horizon": [1, 3]}, "days")


@pytest.mark.parametrize(
    ("name", "cutoff", "message"),
    [
        *[("Hb", "<12", None), ("Hb (g/L)", "<120", None), ("Hb (g/L)", "<12", "'< 120'")],
        *[("Hb", cutoff, "give --cutoff '< 12'") for cutoff in (12, "<=12", "<10")],
        ("Hb (mmol/L)", "<12", "Convert that column"),
    ],
)
def test_cutoff_must_be_the_models(name, cutoff, message):
    fitted = {"outcome": "Hb (g/dL)", "cutoff": "<12"}
    with expect_error(message):
        config = resolve_requested_outcome(fitted, {"outcome": name, "cutoff": cutoff})
        assert config.cutoff_limit.sign == "<"


def test_competing_events_of_the_model_must_be_declared():
    fitted, none = FIVE_YEARS | {"competing": "Transplant=1"}, FIVE_YEARS | {"competing": "none"}
    with expect_error("--competing Transplant=1. Give --competing none"):
        resolve_requested_outcome(fitted, FIVE_YEARS)
    with expect_error("can't be counted as censoring"):
        resolve_requested_outcome(fitted, none, Transplant=[0, 1] * 3)
    config = resolve_requested_outcome(fitted, none, Transplant=0)
    (note,) = get_competing_event_notes(Outcome(**fitted), config)
    assert "None was declared" in note.text
    (note,) = get_competing_event_notes(config, Outcome(**fitted))
    assert "fitted without competing events" in note.text
    assert get_competing_event_notes(Outcome(**fitted), Outcome(**fitted)) == []


def test_horizon_errors_name_the_remedy():
    with expect_error("Give --horizon 3 --horizon 5"):
        resolve_requested_outcome(FIVE_YEARS | {"horizon": [3, 5]}, FIVE_YEARS)
    with expect_error("Give --time-unit years"):
        requested = DEATH | {"time": "End", "horizon": 5}
        resolve_requested_outcome(FIVE_YEARS, requested, End=["2020-01-15"] * 6)


@pytest.mark.parametrize(
    ("fitted_values", "declared", "values", "message"),
    [
        (["Graft", "Moved"], ["Moved"], ["dead", "Graft", "Moved"], "--competing Graft"),
        (["Graft", "Moved"], ["Moved"], ["dead", "alive", "Moved"], None),
        ([2, 3], [2], ["dead", 2, 3], "--competing 3"),
        ([2], [3], ["dead", 2, 3], None),
    ],
)
def test_every_competing_value_must_be_declared(fitted_values, declared, values, message):
    fitted, requested = (FIVE_YEARS | {"competing": each} for each in (fitted_values, declared))
    with expect_error(message):
        config = resolve_requested_outcome(fitted, requested, Status=values * 2)
        assert config.has_competing_events


def test_keep_is_rejected_for_training_rows_and_accepted_for_new_rows(command):
    training = pd.read_csv(FORMAT_2 / "binary" / "patients.csv")
    new = training.sample(40, random_state=0).assign(MRN=[f"N{index}" for index in range(40)])
    numeric_columns = new.select_dtypes(float).columns
    new[numeric_columns] *= np.random.default_rng(0).uniform(0.8, 1.2, new[numeric_columns].shape)
    arguments = ["--model", FORMAT_2 / "binary" / "LR.skops", "--outcome", "Diagnosis"]
    arguments += ["--positive", "positive", "--dir", "out", "--keep", "Site=B"]
    training.assign(Site=np.resize(["A", "B"], len(training))).to_csv("t.csv", index=False)
    assert "is the model's training table" in command("validate", "t.csv", *arguments, fails=True)
    pd.concat([training.assign(Site="A"), new.assign(Site="B")]).to_csv("t.csv", index=False)
    assert "The report" in command("validate", "t.csv", *arguments)


def test_validate_risks_stops_until_competing_is_set(command):
    frame = followed(200, seed=0)
    frame["Status"] = frame["Status"].mask(frame.index % 5 == 0, "transplant")
    frame.assign(Risk=frame["CRP"] / 50).to_csv("t.csv", index=False)
    arguments = ["validate", "t.csv", "--risk", "Risk", "--outcome", "Status", "--positive", "dead"]
    arguments += ["--time", "Days", "--horizon", "200", "--dir", "out"]
    assert "--competing transplant" in command(*arguments, fails=True)
    command(*arguments, "--competing", "transplant")
    competing_count = len(frame.query("Status == 'transplant' and Days <= 200"))
    flow = pd.read_csv("out/tables/flow.csv").set_index("step")["rows"]
    assert flow["Of these, a competing event by 200 days"] == competing_count


@pytest.mark.parametrize("change", ["none", "reordered", "edited", "rows dropped"])
def test_training_table_of_format_2_model_is_rejected(command, tmp_path, change):
    frame = pd.read_csv(FORMAT_2 / "patients.csv", dtype=str, keep_default_na=False)
    if change == "reordered":
        frame = frame.sample(frac=1, random_state=0).iloc[:, ::-1]
    elif change == "edited":
        frame.loc[:2, ["Age", "Diagnosis"]] = "50", "positive"
    elif change == "rows dropped":
        frame = frame[3:]
    frame.to_csv("t.tsv", sep="\t", index=False)
    outcome = ["--outcome", "Diagnosis", "--positive", "positive", "--dir", "out"]
    output = command("validate", "t.tsv", "--model", FORMAT_2 / "LR.skops", *outcome, fails=True)
    assert "is the model's training table" in output
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("patient_count", "decimals"), [(60, 2), (300, 2), (300, 0)])
def test_is_training_table_separates_copies_from_new_samples(patient_count, decimals):
    """Every sample has the same size and prevalence, as a design may fix them."""
    rng, groups = np.random.default_rng(0), pd.Series(range(patient_count))
    samples = [results(patient_count, rng)[0].round(decimals) for _ in range(12)]
    ranges = ranges_of(samples[0], groups)
    matches = [
        is_training_table(sample, groups, ranges, [(0.3, 0.3)], patient_count) for sample in samples
    ]
    assert matches == [True] + [False] * 11
