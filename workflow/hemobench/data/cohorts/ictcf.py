"""Public patients from Wuhan, who stand in for the severity paper's private ones."""

from pathlib import Path

import pandas as pd

from hemobench.config.cohort import Reading
from hemobench.data.sources import Download, Source, on_github
from hemobench.data.table import Table

MIRROR = ("guoqingbao/COVID-MTL", "3610c0e35a06b95646b906140d5b6ab42a301524")


def load(patients: Path, clinical: Path) -> Table:
    """Join the patients to their blood counts, in the order of the patients' file."""
    people = Table.read(patients)
    blood = Table.read(clinical, Reading(sheet="Routine Blood Test"))
    counts = pd.concat(
        [blood.spread(name, blood[name].values) for name in blood.columns[1:]], axis=1
    )
    counts = counts.set_index("PID")
    number = people.labels("Patient").str.removeprefix("patient ").astype(float)
    counts = counts.loc[number].set_axis(number.index)
    # Some blood counts stand under two patients. They share an id, so that no split parts them.
    first = number.groupby(pd.util.hash_pandas_object(counts, index=False)).transform("min")
    joined = people.cells.assign(Patient=first.where(counts.count(axis=1) > 0, number)).join(counts)
    return Table(joined.set_axis(people.lines), patients.name)


SOURCE = Source(
    load=load,
    files=(
        Download(
            "ictcf/Patients.xlsx",
            "22322884f3a211471984b860c7ada80d7410db5a158c14ecbf5f39d27a3ed701",
            on_github(*MIRROR, "data/Patients.xlsx"),
        ),
        Download(
            "ictcf/ClinicalFeatures.xlsx",
            "567580bc4a5ff2bfa90e6d1bfb99e44c9695edcc8190320222597c336247b105",
            on_github(*MIRROR, "data/ClinicalFeatures.xlsx"),
        ),
    ),
    credit="iCTCF: Union and Liyuan hospitals, Wuhan (Ning et al. 2020, "
    "doi:10.1038/s41551-020-00633-5; CC BY 4.0).",
    limits=(
        "It is not known when the blood was drawn, so this classifies severity and does not "
        "forecast it.",
        "P-LCR and RDW-SD are missing in most patients, and RDW is missing more often in the "
        "severe ones, so whether a value is missing tells something of the outcome.",
        "Some pairs of patients have identical blood counts, a few of them with opposite outcomes. "
        "Each pair is treated as one patient.",
        "PDW is recorded in two different units.",
    ),
)
