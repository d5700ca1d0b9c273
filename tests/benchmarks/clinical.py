"""The bedside model's AUC, and the recommended one's calibration in small cohorts, on real tables.

HEMOBENCH_DATA names their folder.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from hemobench.evaluation.metrics import CALIBRATION_SLOPE
from hemobench.evaluation.weighted import Weighted
from hemobench.models.preprocessing import Encoder
from hemobench.models.recommended import RecommendedClassifier
from tests.support import InMemory, cohort_from, real_cohort, study_of

TABLES = {
    "pima.csv": ("Outcome", 1, {}),
    "heart-failure.csv": ("DEATH_EVENT", 1, {"exclude": "time"}),
    "hcv-binary.csv": (
        "category_0healthy_1sick",
        1,
        {"exclude": "category_0healthy_1hepatitis_2fibrosis_3cirrhorsis"},
    ),
    "coimbra.csv": ("Classification", 2, {}),
    "indian-liver.csv": ("Liver_Disease", 1, {}),
    "hepatitis.csv": ("class", "die", {}),
    "subarachnoid.csv": ("outcome", "Poor", {"exclude": "gos6"}),
    "urine-crystals.csv": ("r", 1, {}),
    "../san-raffaele/covid_study_v2.xlsx": ("SWAB", 1, {}),
}


def clinical_cohorts():
    folder = Path(os.environ["HEMOBENCH_DATA"], "clinical")
    for name, (outcome, positive, more) in TABLES.items():
        yield (
            Path(name).stem,
            cohort_from(folder / name, outcome=outcome, positive=positive, **more),
        )
    for study in ("detection", "severity_full", "san_raffaele"):
        yield study, real_cohort(study)


def aucs(cohort, repeats):
    study = study_of(families={"recommended": None, "bedside": None}, repeats=repeats)
    return InMemory(study, cohort).summary()["mean"]["leak_free", "auc"]


def slopes_of_small_draws(cohort, draws, seed):
    """Each model is fitted on 50 to 100 patients, and scored on at least 40 others."""
    X, y, rng = Encoder().fit_transform(cohort.X), cohort.y.to_numpy(), np.random.default_rng(seed)
    slopes = []
    while len(y) >= 110 and len(slopes) < draws:
        drawn, rest = np.split(rng.permutation(len(y)), [rng.integers(50, min(101, len(y) - 40))])
        if np.bincount(y[drawn], minlength=2).min() >= 5:
            model = RecommendedClassifier(random_state=len(slopes)).fit(X[drawn], y[drawn])
            scored = Weighted(
                y[rest], y[rest], model.score_samples(X[rest]), np.ones((1, len(rest)))
            )
            slopes.append(CALIBRATION_SLOPE(scored)[0])
    return slopes


def main():
    lines, every_slope = {}, []
    for name, cohort in clinical_cohorts():
        every_slope += (slopes := slopes_of_small_draws(cohort, draws=24, seed=1))
        lines[name] = {**aucs(cohort, repeats=2), "median slope": pd.Series(slopes).median()}
    table = pd.DataFrame(lines).T
    print(table.round(3), table.iloc[:, :2].mean().round(3), sep="\n")
    print("Quartiles of the slope:", np.nanquantile(every_slope, [0.25, 0.5, 0.75]).round(2))
