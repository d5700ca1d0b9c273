"""Finding competing events from values that no patient with the event has."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml

from hemobench.config.cohort import CohortConfig
from hemobench.data.preparing import settle
from hemobench.errors import InputError
from tests.outcomes import results
from tests.support import table_of

CAUSES = np.resize(["censored", "event", "death", "event", "transplant"], 200)
IS_DEATH, IS_TRANSPLANT = CAUSES == "death", CAUSES == "transplant"
OUTCOME = {"outcome": "ESKD", "positive": 1, "time": "End", "index": "Start", "horizon": 200}
FLAGS = {"Died": 1 * IS_DEATH, "Tx": 1 * IS_TRANSPLANT}
END_DATES = pd.date_range("2020-02-01", periods=len(CAUSES), freq="3D").astype(str)


def make_frame(**columns):
    frame = results(len(CAUSES), np.random.default_rng(0))[0]
    return frame.assign(Start="2020-01-01", End=END_DATES, ESKD=1 * (CAUSES == "event"), **columns)


def settle_frame(frame, **settings):
    return settle(table_of(frame), CohortConfig(file="t.csv", **OUTCOME | settings))


@pytest.mark.parametrize(
    ("columns", "competing"),
    [
        (FLAGS, "Died=1"),
        ({"RIP": 1 * IS_DEATH, "Tx": 1 * IS_TRANSPLANT}, None),
        ({"Died": 1 * IS_DEATH, "Tx date": np.where(IS_TRANSPLANT, END_DATES, "")}, None),
        ({"Reason": np.select([IS_DEATH, IS_TRANSPLANT], ["Died", "Graft"], "Other")}, None),
    ],
)
def test_suggestion_declares_every_competing_event(columns, competing):
    frame = make_frame(**columns)
    with pytest.raises(InputError, match="No patient with") as error:
        settle_frame(frame, competing=competing)
    line = re.findall(r"(?m)^  (competing: .*)$", str(error.value))[0]
    labelled, config = settle_frame(frame, **yaml.safe_load(line))
    assert labelled.answers.is_competing.tolist() == (IS_DEATH | IS_TRANSPLANT).tolist()
    assert {config.lines[name].role for name in columns} == {"ignore"}


@pytest.mark.parametrize(
    ("settings", "expected_role"),
    [
        ({"competing": "none"}, "ignore"),
        ({"competing": "Died=1", "exclude": ["Tx"]}, "ignore"),
        ({"competing": "Died=1", "confirm": ["Tx"]}, "feature"),
    ],
)
def test_settled_column_causes_no_stop(settings, expected_role):
    assert settle_frame(make_frame(**FLAGS), **settings)[1].lines["Tx"].role == expected_role


def test_check_stops_until_the_inferred_doubt_is_deleted(command, tmp_path):
    make_frame(**FLAGS).to_csv("t.csv", index=False)
    options = [f"--{key}={value}" for key, value in OUTCOME.items()]
    assert "--competing Tx=1" in command("init", "t.csv", *options, "--competing", "Died=1")
    assert "--competing Tx=1" in command("check", ".", fails=True)
    path = tmp_path / "config.yaml"
    config = yaml.safe_load(path.read_text())
    del config["studies"]["t"]["cohort"]["columns"]["Tx"]["doubt"]
    path.write_text(yaml.safe_dump(config, sort_keys=False))
    command("check", ".")
    assert "Tx" not in pd.read_csv("results/t/cohort.csv")
