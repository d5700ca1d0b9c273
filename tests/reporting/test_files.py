import re

import pandas as pd
import pytest

from hemobench.errors import InputError
from hemobench.files import write_csv
from hemobench.reporting.display import ReportTable
from hemobench.reporting.latex import as_latex
from hemobench.reporting.reference import update_reference, verify


def test_no_text_runs_as_a_formula_and_no_number_changes(tmp_path):
    frame = pd.DataFrame({"=A1": ["@SUM(1)", "-2+3", "+", "-1.5", "plain"], "n": -1.5})
    write_csv(frame, tmp_path / "out.csv")
    back = pd.read_csv(tmp_path / "out.csv")
    assert back.to_dict("list") == {
        "'=A1": ["'@SUM(1)", "'-2+3", "+", "-1.5", "plain"],
        "n": [-1.5] * 5,
    }


def test_latex_keeps_text_as_text():
    frame = pd.DataFrame({"feature": [r"$x_1$ \input{a} <b> 5%"], "m": 1.0, "m sd": 0.25})
    latex = as_latex(ReportTable("t", None, "caption", frame))
    assert r"\$x\_1\$ \textbackslash{}input\{a\} \textless{}b\textgreater{} 5\% &" in latex
    assert r"1.000 $\pm$ 0.250" in latex
    assert sum(map(float, re.findall(r"dimexpr([\d.]+)", latex))) == pytest.approx(1, abs=1e-3)


@pytest.fixture
def tables(tmp_path):
    folder = tmp_path / "study" / "stages" / "tables"
    write(folder)
    update_reference([folder])
    return folder


def write(folder, name="summary", **changes):
    columns = {"method": ["LR", "RF"], "mean": [0.8, None], "relative time": [1.0, 2.0]}
    write_csv(pd.DataFrame(columns | changes), folder / f"{name}.csv")


def test_verify_allows_its_tolerance_and_any_timing(tables):
    write(tables, mean=[0.81, None], **{"relative time": [5.0, 1.0]})
    assert verify([tables], 0.005, 0.01).startswith("All 1 tables match")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (
            {"mean": [0.82, None]},
            r"summary.csv: 'mean' differs in 1 row, first on line 2 \(LR\)",
        ),
        ({"mean": [0.8, 0.0]}, "line 3"),
        ({"method": ["LR", "SVM"]}, "SVM against RF"),
        ({"more": 1}, "columns"),
        ({"name": "extra"}, "extra.csv: only in this run"),
    ],
)
def test_verify_names_what_differs(tables, change, named):
    write(tables, **change)
    with pytest.raises(InputError, match=named):
        verify([tables], 0.005, 0.01)
