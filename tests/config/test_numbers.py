"""Numeric options: each text has one reading, or else raises an error."""

import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from tests.outcomes import followed
from tests.support import table_of

from hemobench.commands.main import build_parser
from hemobench.commands.options import conditions_in, parse_subgroups
from hemobench.config import numbers
from hemobench.config.reshape import Reshape
from hemobench.errors import InputError

FINITE_FLOATS = st.floats(allow_nan=False, allow_infinity=False)


@given(FINITE_FLOATS, st.sampled_from(["<", "<=", ">", ">="]))
def test_parse_limit_inverts_formatting(value, sign):
    limit = numbers.Limit(sign, value)
    assert numbers.parse_limit(str(limit), may_be_list=True) == limit


@given(st.text("0123456789,.-e %'infa", max_size=8))
def test_parse_number_agrees_with_float(text):
    try:
        value = numbers.parse_number(text)
    except ValueError:
        return
    assert abs(value) < float("inf")
    if not {*text.strip()} & {*", '"} and text.count(".") < 2:
        assert value == float(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[("0", 0), ("−2.5", -2.5), ("1e3", 1000), ("1.025", 1.025), ("\uff11\uff12", 12)],
        *[("0,5", 0.5), ("12,5", 12.5), ("0,125", 0.125), ("1,05", 1.05), ("-0,5", -0.5)],
        *[("1,000,000", 1e6), ("1,000.5", 1000.5), ("1.000,5", 1000.5), ("1 000", 1000)],
    ],
)
def test_parse_number_reads_unambiguous_text(text, expected):
    assert numbers.parse_number(text, may_be_list=True) == expected


@pytest.mark.parametrize(
    "text", ["1,000", "150,000", "1.000", "10,12", "1,2,3", "nan", "inf", "1e999", "1_0", "9 g", ""]
)
def test_parse_number_rejects_ambiguous_or_invalid_text(text):
    with pytest.raises(ValueError, match=r"ambiguous|not one finite number"):
        numbers.parse_number(text, may_be_list=True)


@pytest.mark.parametrize(
    ("horizons", "expected"),
    [
        *[(["7", "365"], [7, 365]), (["365", "7"], [7, 365]), (["0,5"], [0.5])],
        *[(["180,365"], [180, 365]), (["1,5"], [1, 5]), (["30,90", "7", "30"], [7, 30, 90])],
    ],
)
def test_init_writes_horizons(command, tmp_path, horizons, expected):
    followed(40, seed=0).drop(columns="Truth").to_csv("t.csv", index=False)
    outcome = ["--outcome", "Status", "--positive", "dead", "--time", "Days"]
    command("init", "t.csv", *outcome, *(f"--horizon={text}" for text in horizons))
    config = yaml.safe_load((tmp_path / "config.yaml").read_text())
    assert config["studies"]["t"]["cohort"]["horizon"] == expected


@pytest.mark.parametrize("text", ["1,826", "365,7", "30,000", "0", "-5", "7,nan", "inf", "0,1,2"])
def test_parse_positive_numbers_rejects_ambiguous_or_invalid_text(text):
    with pytest.raises(ValueError, match=f"'{text}'"):
        numbers.parse_positive_numbers(text)


@pytest.mark.parametrize("text", ["0.1", "0,1", "10%", "10 %", "1e-1"])
def test_parse_risk(text):
    assert numbers.parse_risk(text) == pytest.approx(0.1)


@pytest.mark.parametrize(
    "arguments",
    [
        ["init", "--repeats", "1,000"],
        ["init", "--repeats", "2.5"],
        ["init", "--cutoff", "10", "--cutoff", "12"],
        *(["validate", "--threshold", text] for text in ("nan", "10", "0.1,0.2", "1%0")),
    ],
)
def test_parser_rejects_invalid_number(arguments, capsys):
    with pytest.raises(SystemExit):
        build_parser().parse_args(arguments)
    assert f"argument {arguments[1]}: " in capsys.readouterr().err


def test_keep_limits_are_parsed():
    assert conditions_in(["CRP<2,5", "CRP≥.5", "Count>1e3", "Code=1,000"]) == {
        "CRP": ["< 2.5", ">= 0.5"],
        "Count": ["> 1000"],
        "Code": ["1,000"],
    }
    for text in ("Count>1,000", "Count>nan"):
        with pytest.raises(InputError, match="--keep: '"):
            conditions_in([text])


def test_subgroup_cuts_are_parsed():
    table = table_of(pd.DataFrame([[1, 2, 3, 4]], columns=["Age", "CRP", "a:b", "5"]))
    expected = {"Age": [50, 70], "CRP": [0.5, -1], "a:b": None, "5": None}
    assert parse_subgroups(["Age:50:70,CRP:0,5:-1", "a:b,5"], table) == expected
    for text in ("Age:50,70", "Age:1,000", "Age:inf"):
        with pytest.raises(InputError, match="--subgroups: '"):
            parse_subgroups([text], table)


def test_window_lengths_are_parsed():
    assert Reshape(window=["-.5d", "1,5h"]).reach == (-43_200, 5400)
    with pytest.raises(ValueError, match="ambiguous"):
        Reshape(window=["0", "1,000h"])
