"""Small tables, and the workflow's stages run in one process."""

import os
from functools import cache
from pathlib import Path, PurePosixPath

import numpy as np
import pytest

from hemobench.config.cohort import CohortConfig
from hemobench.config.load import load_config
from hemobench.config.plan import Plan
from hemobench.config.stage import DrawStage, SplitStage
from hemobench.config.study import Study
from hemobench.data.cohort import build_cohort
from hemobench.data.cohorts.simulated import simulate
from hemobench.data.guessing.lines import how_to_read
from hemobench.data.loading import load_tables
from hemobench.data.reading import read_column
from hemobench.data.rows import origins_of, with_subgroups
from hemobench.data.sources import get_source
from hemobench.data.table import Table
from hemobench.evaluation.claims import run_tests
from hemobench.evaluation.study import measure_methods, measure_study, summary_table
from hemobench.reporting.document import Bullets, Facts, uncited
from hemobench.reporting.sections.report import report_of
from hemobench.reporting.study import FinishedStudy
from hemobench.saved.saving import save_models
from hemobench.stages.fitting import fit_family
from hemobench.stages.importance import permutation_importance
from hemobench.stages.scored import ScoredSplits
from hemobench.stages.scoring import score_part
from hemobench.stages.splitting import draw, split
from hemobench.stages.steps import run_step

ROOT = Path(__file__).parents[1]
BRIEF = {"agents": 6, "iterations": 2}
QUICK = {
    "recommended": {},
    "hmcbcg": {"copies": 1, "k_max": 3, "tuning": BRIEF},
    "rf_svm": {"optimizers": ["sma", "pso"], "top": 2, "tuning": BRIEF},
    "baselines": {"classifiers": ["LR", "SVM", "XGBoost"]},
}
QUICK_STEPS = {"impute": {"rounds": 2}, "select": {"trees": 20, "max_features": 2, "tuning": BRIEF}}
OUTCOME = {"outcome": "Diagnosis", "positive": "positive"}


def needs(present, what):
    """Skip for want of something, except in CI, where every test must run."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def table_of(frame):
    return Table(frame.reset_index(drop=True).rename(lambda row: row + 2), "patients.csv")


def cohort_of(frame, **settings):
    config = CohortConfig(**{"file": "patients.csv", **OUTCOME, **settings})
    table = table_of(frame)
    table.rename(config.rename)
    return build_cohort([table], config)


def cohort_from(path, **settings):
    config = CohortConfig(**{"file": str(path), **OUTCOME, **settings})
    return build_cohort(load_tables(config, []), config)


def study_of(**settings):
    usual = {
        "cohort": {"file": "patients.csv", **OUTCOME},
        "families": QUICK,
        "steps": QUICK_STEPS,
        "repeats": 1,
        "protocols": {"leak_free": {}},
    }
    return Study(**(usual | settings))


def audit_of(pipeline, **settings):
    usual = {
        "cohort": {"file": "patients.csv", **OUTCOME},
        "pipelines": {"Paper": pipeline},
        "repeats": 1,
        "protocols": {"leak_free": {}},
    }
    return Study(**(usual | settings))


def paper_study(name):
    return load_config(ROOT / "config" / "config.yaml").studies[name]


@cache
def real_cohort(name):
    config, folder = paper_study(name).cohort, os.environ["HEMOBENCH_DATA"]
    files = [f"{folder}/{file.path}" for file in get_source(config).files]
    return build_cohort(load_tables(config, files), config)


class InMemory:
    """Follows a study's plan as the rules do."""

    def __init__(self, study, cohort, seed=0):
        self.study, self.cohort, self.plan = study, cohort, Plan(study, seed)
        self.parts = cache(self._parts)

    def _parts(self, folder):
        stage, before = self.plan.stages[folder], str(PurePosixPath(folder).parent)
        if isinstance(stage, DrawStage):
            return list(draw(self.cohort, stage))
        run = split if isinstance(stage, SplitStage) else run_step
        return list(run(self.parts(before), stage))

    def fitted(self, folder):
        parts = self.parts(str(PurePosixPath(folder).parent))
        return [(part, fit_family(part, self.plan.stages[folder])) for part in parts]

    def scored(self):
        return ScoredSplits.join(
            score_part(*fit).keyed(protocol=run.protocol, scheme=run.scheme, family=run.family)
            for run in self.plan.runs
            for fit in self.fitted(run.folder)
        )

    def summary(self):
        by_method = measure_methods(self.scored().predictions, self.study, self.cohort)
        return summary_table(by_method).set_index(["protocol", "metric", "method"]).sort_index()


def finished_study(frame, folder, study):
    """All that the reporting rules are given, for a study of this table."""
    tables = [table_of(frame)]
    cohort = build_cohort(tables, study.cohort)
    runner = InMemory(study, cohort)
    rows = with_subgroups(
        origins_of(tables, cohort, study.cohort), lambda: tables[0], cohort, study.subgroup_cuts
    )
    measured = measure_study(runner.scored(), study, cohort, rows)
    headline = runner.fitted(runner.plan.headline_runs[0].folder)
    finals = [fit for final in runner.plan.finals.values() for fit in runner.fitted(final)]
    return FinishedStudy(
        name="s",
        config=study,
        seed=0,
        cohort=cohort,
        all_measured=measured,
        all_tested=[run_tests(each.by_method, study) for each in measured.questions],
        all_importance=permutation_importance(headline, study.headline, list(cohort.X), 0),
        models=save_models(
            finals, study.saved, study.equation, cohort, folder / "models", study.pipelines
        ),
    )


def prose_of(study):
    """Every sentence of a study's report, without its tables and figures."""
    texts = []
    for block in (each for section in report_of(study, []).sections for each in section.walk()):
        match block:
            case str():
                texts.append(block)
            case Bullets():
                texts += block.lines
            case Facts():
                texts += [line for lines in block.lines.values() for line in lines]
    return uncited(" ".join(texts))


def read_guessed(table, name):
    """A column as it is read by the line that is guessed for it."""
    return read_column(table, name, how_to_read(table, name))


def visits(patients, each, seed, drift=0.04):
    """Several rows for each patient, whose results drift a little, and each row's patient."""
    rng, who = np.random.default_rng(seed), np.repeat(np.arange(patients), each)
    frame = simulate(patients, seed, prevalence=0.4, gaps=0).iloc[who].reset_index(drop=True)
    assays = frame.columns[2:-1]
    frame[assays] = (frame[assays] * rng.normal(1, drift, (len(who), len(assays)))).round(2)
    return frame, who


def notes_of(cohort, warning=False):
    return " ".join(note.text for note in cohort.notes if note.warning == warning)
