"""The built-in cohorts, against the counts that their sources give."""

import numpy as np
import pytest
from tests.support import cohort_from, paper_study, read_guessed, real_cohort

from hemobench import read_table
from hemobench.data.cohort import build_cohort
from hemobench.data.loading import load_tables
from hemobench.data.reading import Status
from hemobench.data.table import Table


@pytest.mark.parametrize(
    ("study", "rows", "features", "events"),
    [("detection", 603, 16, 83), ("severity", 747, 28, 245), ("san_raffaele", 1564, 20, 779)],
)
def test_sizes(real_data, study, rows, features, events):
    cohort = real_cohort(study)
    assert cohort.X.shape == (rows, features)
    assert cohort.y.sum() == events


def test_ictcfs_hospitals_and_twin_rows(real_data):
    cohort = real_cohort("severity_full")
    assert (cohort.external.sum(), cohort.y[cohort.external].sum()) == (98, 36)
    assert cohort.groups.duplicated().sum() == 7
    assert np.allclose(*(cohort.X["P/L"].dropna(), (cohort.X["PLT"] / cohort.X["LY%"]).dropna()))


def test_both_einstein_files_give_one_cohort(real_data):
    file = str(real_data / "einstein" / "dataset-cp1252.csv")
    config = paper_study("detection").cohort.model_copy(update={"source": None, "file": file})
    exported, original = build_cohort(load_tables(config, []), config), real_cohort("detection")
    assert list(exported.X) == list(original.X)
    assert np.allclose(exported.frame(), original.frame(), rtol=0, atol=1e-8, equal_nan=True)


def test_a_users_workbook_with_one_typo(real_data):
    path = real_data / "san-raffaele" / "covid_study_v2.xlsx"
    frame = read_table(path)
    assert (len(frame), frame["SWAB"].sum(), frame["Lymphocytes"].dtype) == (279, 177, float)
    assert (read_guessed(Table.read(path), "Lymphocytes").status == Status.UNREADABLE).sum() == 1


@pytest.mark.parametrize(
    ("file", "outcome", "patients", "left_out"),
    [
        ("clinical/pima.csv", {"outcome": "Outcome"}, 768, []),
        ("clinical/heart-failure.csv", {"outcome": "DEATH_EVENT"}, 299, ["rownames", "time"]),
        ("clinical/coimbra.csv", {"outcome": "Classification", "positive": 2}, 116, []),
        ("clinical/indian-liver.csv", {"outcome": "Liver_Disease"}, 583 - 13, []),
        ("clinical/hepatitis.csv", {"outcome": "class", "positive": "die"}, 155, []),
        ("clinical/urine-crystals.csv", {"outcome": "r"}, 79, ["rownames"]),
        ("clinical/thyroid-new.csv", {"outcome": "Class", "negative": [2, 3]}, 215, []),
        ("clinical/gbsg.csv", {"outcome": "status"}, 686, ["rownames", "pid", "rfstime"]),
        (
            "clinical/rotterdam.csv",
            {"outcome": "death"},
            2982,
            ["rownames", "pid", "rtime", "dtime"],
        ),
        (
            "clinical/pbc.csv",
            {"outcome": "status", "negative": [0, 2]},
            418,
            ["rownames", "id", "time"],
        ),
        ("clinical/adnex.txt", {"outcome": "Outcome1", "exclude": "Out1"}, 894, ["Out1"]),
        (
            "clinical/tongji-test-110.xlsx",
            {"outcome": "outcome", "often_tested": "keep"},
            110,
            None,
        ),
        ("clinical/tongji-375.xlsx", {"outcome": "outcome"}, 361, None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_public_tables_give_their_published_patients_with_no_doubt(
    real_data, file, outcome, patients, left_out
):
    cohort = cohort_from(real_data / file, **{"positive": 1} | outcome)
    assert (cohort.groups.nunique(), cohort.patients_in_doubt) == (patients, False)
    assert left_out is None or list(cohort.left_out) == left_out


def test_pimas_zeros_are_missing_in_the_five_columns_known_for_it(real_data):
    X = cohort_from(real_data / "clinical" / "pima.csv", outcome="Outcome", positive=1).X
    gaps = {"Glucose": 5, "BloodPressure": 35, "SkinThickness": 227, "Insulin": 374, "BMI": 11}
    assert X.isna().sum().loc[lambda count: count > 0].to_dict() == gaps
