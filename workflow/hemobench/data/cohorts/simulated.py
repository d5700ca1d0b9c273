"""Simulated blood counts whose best possible AUC is known.

The log values are multivariate normal, with one covariance for both classes. The best score is
then linear in the logs, and its AUC is Phi(d / sqrt(2)) for the Mahalanobis distance d.
"""

from math import erf

import numpy as np
import pandas as pd

from hemobench.data.sources import Source
from hemobench.data.table import Table

# name: median, SD of the log, shift in positives (in SDs), loading on the white and red factors
ASSAYS = {
    "Age": (52, 0.25, 0.30, 0.0, -0.2),
    "WBC": (7.0, 0.35, -0.55, 0.85, 0.0),
    "Neutrophils": (4.4, 0.45, -0.25, 0.85, 0.0),
    "Lymphocytes": (1.7, 0.45, -0.65, 0.30, 0.0),
    "Monocytes": (0.55, 0.40, 0.00, 0.45, 0.0),
    "Eosinophils": (0.14, 0.80, -0.70, 0.15, 0.0),
    "Platelets": (245, 0.30, -0.45, 0.30, -0.1),
    "Haemoglobin": (13.6, 0.12, 0.15, 0.0, 0.9),
    "RBC": (4.6, 0.12, 0.15, 0.0, 0.85),
    "MCV": (89, 0.06, 0.00, 0.0, 0.0),
    "CRP": (9.0, 1.10, 0.55, 0.35, -0.1),
}
SOMETIMES_MISSING = ["Monocytes", "MCV", "CRP"]
_MEDIAN, _SPREAD, _SHIFT, *_LOADINGS = np.array(list(ASSAYS.values())).T
_CORRELATION = np.transpose(_LOADINGS) @ _LOADINGS
np.fill_diagonal(_CORRELATION, 1)

BEST_WEIGHTS = np.linalg.solve(_CORRELATION, _SHIFT) / _SPREAD
"""The weights of the best possible score, on the log values."""
BEST_AUC = (1 + erf(np.sqrt(_SHIFT @ (BEST_WEIGHTS * _SPREAD)) / 2)) / 2


def simulate(rows: int, seed: int, prevalence: float = 0.2, gaps: float = 0.15) -> pd.DataFrame:
    """A table of patients with ``Sex``, which tells nothing, the assays and ``Diagnosis``."""
    rng = np.random.default_rng(seed)
    positive = rng.permutation(rows) < round(rows * prevalence)
    z = rng.standard_normal((rows, len(ASSAYS))) @ np.linalg.cholesky(_CORRELATION).T
    values = _MEDIAN * np.exp(_SPREAD * (z + np.outer(positive, _SHIFT)))
    table = pd.DataFrame(values.round(2), columns=list(ASSAYS)).round({"Age": 0}).clip(lower=0.01)
    for name in SOMETIMES_MISSING:
        table.loc[rng.random(rows) < gaps, name] = np.nan
    table.insert(0, "Sex", rng.choice(["female", "male"], rows))
    return table.assign(Diagnosis=np.where(positive, "positive", "negative"))


SOURCE = Source(
    load=lambda: Table(simulate(300, seed=0).set_axis(range(2, 302)), "simulated patients"),
    credit="Simulated by hemobench. These are not real patients.",
    limits=(
        f"With no gaps, the best possible AUC on new simulated patients is {BEST_AUC:.3f}. An "
        "estimate from one small sample may lie a little above that by chance.",
    ),
    simulated=True,
)
