"""Declaring competing events, reading them, and stopping where they are undeclared."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
import yaml

from hemobench.config.cohort import CohortConfig
from hemobench.config.outcome import Outcome
from hemobench.data.preparing import settle
from hemobench.errors import InputError
from tests.outcomes import export, results
from tests.support import cohort_from, cohort_of, notes_of, table_of

CAUSES = np.resize(["censored", "event", "death", "event", "censored"], 100)
IS_DEATH, IS_EVENT = CAUSES == "death", CAUSES == "event"
OUTCOME = {"outcome": "Relapse", "positive": 1, "time": "Days", "horizon": 200}


def make_frame(**columns):
    rng = np.random.default_rng(0)
    frame = results(len(CAUSES), rng)[0]
    outcome = {"Days": rng.integers(10, 900, len(CAUSES)), "Relapse": IS_EVENT.astype(int)}
    return frame.assign(**outcome | columns)


def settle_frame(frame, **settings):
    return settle(table_of(frame), CohortConfig(file="t.csv", **OUTCOME | settings))


def encode_deaths(dead, alive):
    return np.where(IS_DEATH, dead, alive)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[("none", "none"), ("None", "none"), ("[]", "none"), ("", None)],
        ("transplant", {"Relapse": ["transplant"]}),
        ("[2, 3]", {"Relapse": ["2", "3"]}),
        ("{Died: yes}", {"Died": ["True"]}),
        ("Died=1", {"Died": ["1"]}),
        ("[2, Died = 1, {Died: 2}]", {"Relapse": ["2"], "Died": ["1", "2"]}),
    ],
)
def test_yaml_forms_are_normalized(text, expected):
    outcome = Outcome(**OUTCOME, **yaml.safe_load(f"competing: {text}"))
    assert outcome.competing == expected
    assert outcome.has_competing_events == isinstance(expected, dict)
    assert Outcome(**outcome.model_dump(mode="json")) == outcome


@pytest.mark.parametrize("text", ["no", "[none, 2]", "{Died: }", "Died=", "'*'", "[[[1]]]"])
def test_invalid_yaml_forms_are_rejected(text):
    with pytest.raises(ValueError, match="competing"):
        Outcome(**OUTCOME, **yaml.safe_load(f"competing: {text}"))


@pytest.mark.parametrize(
    ("name", "dead", "alive"),
    [
        *[("Died", 1, 0), ("hospital_expire_flag", "Y", "N"), ("Verstorben", "ja", "nein")],
        *[("Décès", "oui", "non"), ("Óbito", "x", ""), ("死亡", "是", "否"), ("Умер", "да", "нет")],
        *[("Alive", "no", "yes"), ("Vital status", 1, 0), ("death", 2, 1)],
        *[("Last status", "Deceased", "Living"), ("Zustand", "tot", "lebt")],
        *[("Date of death", "2024-03-15", ""), ("Death before relapse", 1, 0)],
        ("Relapse", "transplant", IS_EVENT.astype(int)),
    ],
)
def test_suggested_line_declares_the_competing_events(name, dead, alive):
    frame = make_frame(**{name: encode_deaths(dead, alive)})
    exclude = [] if name == "Relapse" else [name]
    with pytest.raises(InputError, match="competing: none") as error:
        settle_frame(frame, exclude=exclude)
    line = re.findall(r"(?m)^  (competing: .*)$", str(error.value))[0]
    options = shlex.split(line.partition("#")[2])[1::2]
    for competing in (yaml.safe_load(line)["competing"], options):
        labelled, config = settle_frame(frame, competing=competing)
        assert labelled.answers.is_competing.tolist() == IS_DEATH.tolist()
        assert labelled.answers.value.tolist() == IS_EVENT.tolist()
        assert name == "Relapse" or config.lines[name].role == "ignore"


@pytest.mark.parametrize(
    "columns",
    [
        {"Family history of sudden death": encode_deaths(1, 0)},
        {"Studied": encode_deaths("yes", "no")},
        {"Mother died": encode_deaths(1, 0)},
        {"Donor type": encode_deaths("Deceased", "Living")},
        {"Regimen": encode_deaths("DOC", "CIS")},
        {"Survivin": encode_deaths(1, 0)},
        {"Predicted mortality": np.linspace(0, 1, len(CAUSES))},
        {"Time to death": np.arange(len(CAUSES)) * 7},
        {"Died": (IS_EVENT & (np.arange(len(CAUSES)) < 50)).astype(int)},
        {"Vital status": (~IS_EVENT).astype(int)},
        {"Relapse": np.where(IS_EVENT, "yes", encode_deaths("No", "0"))},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_other_columns_cause_no_stop(columns):
    assert settle_frame(make_frame(**columns))[0].answers.is_competing is None


@pytest.mark.parametrize("name", ["Death", "PFS event", "Relapse or death", "Cancer death"])
def test_outcome_that_includes_every_death_causes_no_stop(name):
    frame = make_frame(Died=encode_deaths(1, 0)).rename(columns={"Relapse": name})
    if name == "Cancer death":
        with pytest.raises(InputError, match="'Died' records the death"):
            settle_frame(frame, outcome=name)
    else:
        assert settle_frame(frame, outcome=name)[0].answers.is_competing is None


def test_init_and_check_ask_until_competing_is_set(command, tmp_path):
    make_frame(Died=encode_deaths(1, 0)).to_csv("t.csv", index=False)
    options = [f"--{key}={value}" for key, value in OUTCOME.items()]
    assert "competing: {Died: [1]}" in command("init", "t.csv", *options)
    assert "competing: {Died: [1]}" in command("check", ".", fails=True)
    for directory, competing in (("a", "none"), ("b", "Died=1")):
        command("init", "t.csv", *options, "--competing", competing, "--dir", directory)
        output = command("check", directory)
        assert ("a competing event by 200" in output) == (competing != "none")
        assert "Died" not in pd.read_csv(f"{directory}/results/t/cohort.csv")


def test_competing_value_may_stay_listed_as_negative():
    frame = make_frame(Relapse=CAUSES)
    settings = {"positive": "event", "negative": ["censored", "death"]}
    with pytest.raises(InputError, match=r"competing: \[death\]"):
        settle_frame(frame, **settings)
    labelled, _ = settle_frame(frame, **settings, competing="death")
    assert labelled.answers.is_competing.tolist() == IS_DEATH.tolist()


@pytest.mark.parametrize(
    ("competing", "message"),
    [
        *[("Died", "COLUMN=VALUE"), ("Died=dead", "has '0', '1'")],
        *[("Deid=1", "Did you mean 'Died'"), ("1", "assigned twice")],
    ],
)
def test_mistyped_declaration_is_rejected(competing, message):
    with pytest.raises(InputError, match=message):
        settle_frame(make_frame(Died=encode_deaths(1, 0)), competing=competing)


def test_event_takes_precedence_and_blank_status_is_censored():
    died = np.where(IS_DEATH | IS_EVENT, "yes", "no")
    died[[0, 2]], died[7] = "", "Y"
    cohort = cohort_of(make_frame(Died=died), **OUTCOME, competing={"Died": True})
    assert cohort.answers.value.tolist() == IS_EVENT.tolist()
    assert cohort.answers.is_competing.tolist() == (IS_DEATH & (died != "")).tolist()
    assert "'Died' is missing in 2 rows with no event" in notes_of(cohort)


@pytest.mark.parametrize(("name", "days_per_unit"), [("dtime", 1), ("Weeks to death", 7)])
def test_later_death_counts_at_its_own_time(name, days_per_unit):
    frame = make_frame(Died=(IS_DEATH | IS_EVENT).astype(int))
    death_days = frame["Days"] + 70 * frame["Died"]
    labelled, config = settle_frame(
        frame.assign(**{name: death_days / days_per_unit}), competing="Died=1"
    )
    assert labelled.answers.time.tolist() == pytest.approx((frame["Days"] + 70 * IS_DEATH).tolist())
    assert config.competing_time == {"Died": name}
    assert config.lines[name].role == "ignore"


def test_dated_transplant_before_the_event_competes():
    start, frame = pd.Timestamp("2020-01-01"), make_frame()
    has_transplant = frame.index < 10
    frame = frame.assign(
        Start=str(start.date()),
        End=(start + pd.to_timedelta(frame.pop("Days"), "D")).astype(str),
        Transplant=np.where(has_transplant, "2020-01-06", ""),
    )
    answers = settle_frame(frame, time="End", index="Start", competing="Transplant=*")[0].answers
    assert answers.is_competing.tolist() == has_transplant.tolist()
    assert answers.value.tolist() == (IS_EVENT & ~has_transplant).tolist()
    assert set(answers.time[answers.is_competing]) == {5}


def test_time_column_in_unknown_unit_must_be_declared():
    frame = make_frame(Died=encode_deaths(1, 0))
    frame["dtime"] = frame["Days"] + 3
    with pytest.raises(InputError, match="competing_time: {Died: dtime}"):
        settle_frame(frame, competing="Died=1")
    labelled, _ = settle_frame(frame, competing="Died=1", competing_time={"Died": "Days"})
    assert labelled.answers.time.tolist() == frame["Days"].tolist()


@pytest.mark.parametrize("location", ["second table", "last row", "every row"])
def test_reshaped_export_has_competing_events(tmp_path, location):
    long, patients = export(len(CAUSES), seed=0)
    outcomes = make_frame(MRN=patients["MRN"], Died=encode_deaths("yes", "no"))
    outcomes = outcomes[["MRN", "Days", "Relapse", "Died"]]
    if location != "second table":
        long = long.merge(outcomes[["MRN", "Died"]])
        long.loc[long["Hours"] < 100, "Died"] = "" if location == "last row" else "no"
        outcomes = outcomes.drop(columns="Died")
    long.drop(columns="Hours").to_csv(tmp_path / "t.csv", index=False)
    outcomes.to_csv(tmp_path / "o.csv", index=False)
    settings = OUTCOME | {
        "outcomes": str(tmp_path / "o.csv"),
        "reshape": {"test": "Test", "value": "Value"},
    }
    with pytest.raises(InputError, match="'Died' records the death"):
        cohort_from(tmp_path / "t.csv", **settings)
    cohort = cohort_from(tmp_path / "t.csv", **settings, competing="Died=yes")
    assert cohort.answers.is_competing.tolist() == IS_DEATH.tolist()
    assert "Died" not in cohort.X


def test_external_file_has_competing_events(tmp_path):
    make_frame(Died=encode_deaths(1, 0)).to_csv(tmp_path / "t.csv", index=False)
    external = make_frame(**results(len(CAUSES), np.random.default_rng(1))[0])
    settings = OUTCOME | {"competing": "Died=1", "external": {"file": str(tmp_path / "e.csv")}}
    for died, expected in ((encode_deaths("Yes", "No"), IS_DEATH.sum()), ("No", 0)):
        external.assign(Died=died).to_csv(tmp_path / "e.csv", index=False)
        cohort = cohort_from(tmp_path / "t.csv", **settings)
        assert cohort.answers.is_competing[cohort.external].sum() == expected
    external.assign(Died=encode_deaths("D", "A")).to_csv(tmp_path / "e.csv", index=False)
    with pytest.raises(InputError, match=r"'Died' of 'e\.csv' has 'A', 'D'"):
        cohort_from(tmp_path / "t.csv", **settings)


def test_validate_reads_a_competing_event_after_the_window(command):
    first = make_frame(MRN=range(500, 600), Taken="2024-03-14", Died="no")
    first = first.assign(Risk=first["CRP"] / 50)[
        ["MRN", "Taken", "Risk", "Days", "Relapse", "Died"]
    ]
    later = first.assign(Taken="2024-03-19", Risk=0.5, Died=encode_deaths("yes", "no"))
    pd.concat([first, later]).to_csv("t.csv", index=False)
    arguments = ["validate", "t.csv", "--risk", "Risk", "--patient", "MRN", "--when", "Taken"]
    arguments += [*(f"--{key}={value}" for key, value in OUTCOME.items()), "--dir", "out"]
    assert "--competing Died=yes" in command(*arguments, fails=True)
    command(*arguments, "--competing", "Died=yes")
    flow = pd.read_csv("out/tables/flow.csv").set_index("step")["rows"]
    expected = (IS_DEATH & (first["Days"] <= 201)).sum()
    assert flow["Of these, a competing event by 200 days"] == expected
