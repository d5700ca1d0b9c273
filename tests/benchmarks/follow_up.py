"""Follow-ups and grades: how often the intervals cover, and how recommended compares with Cox.

The truth and the widths are as in ``coverage``. COHORTS=200 in the environment shortens the run.
"""

import os

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from hemobench.config.outcome import Kind, Outcome
from hemobench.evaluation.agreement import agreement
from hemobench.evaluation.metrics import applicable
from hemobench.evaluation.performance import Design, measure
from hemobench.evaluation.weighted import Weighted
from hemobench.models.additive import ridge_logistic, with_ones
from hemobench.models.cox import CoxRisk
from hemobench.models.recommended import RecommendedClassifier
from hemobench.stats.censoring import FollowUp
from hemobench.stats.coherence import chosen, coherent
from hemobench.tuning.folds import assign_folds
from tests.benchmarks.coverage import NEW_PATIENTS, coverage_and_width
from tests.outcomes import GRADES, TESTS, follow_up_of, followed, graded
from tests.support import InMemory, cohort_of, study_of

DESIGN = Design(1 / 4, thresholds=(0.3,))
CENSORING_CASES = [
    *[(300, 1500, 1, 0), (300, 300, 5, 0), (1000, 300, 1, 0)],
    *[(300, 800, 5, 0.7), (1000, 800, 1, 0.7)],
]
"""Patients, mean time to censoring, repeats, and the log hazard ratio of censoring by CRP."""
TABLES = {
    "pbc": ("status", 2, "time", 1826, ["trt", "stage"]),
    "heart-failure": ("DEATH_EVENT", 1, "time", 180, []),
    "gbsg": ("status", 1, "rfstime", 1826, []),
    "rotterdam": ("death", 1, "dtime", 3652, ["rtime", "recur", "year"]),
}
COMPETING_VALUES = {"pbc": 1}


def design_matrix(frame):
    return with_ones(np.log(frame[TESTS].to_numpy() / 10) / 0.3)


def fitted(X, y, weights):
    return ridge_logistic(X, y, weights, np.array([0] + [1] * len(TESTS)))


def predictions(X, strata, fit, repeats, seed):
    """Each repeat's held-out risks, with a column for each question, and the rows' keys."""
    keys, risks = [], []
    for repeat in range(repeats):
        folds = assign_folds(strata, None, 5, seed + repeat)
        for fold in range(5):
            rows = np.flatnonzero(folds == fold)
            keys.append(pd.DataFrame({"repeat": repeat, "fold": fold, "row": rows}))
            risks.append(expit(X[rows] @ fit(folds != fold)))
    return pd.concat(keys, ignore_index=True).assign(is_probability=True), np.concatenate(risks)


def coverage_of_follow_up(patients, mean_stay, repeats, cohorts, censoring_effect=0):
    new, lines = followed(NEW_PATIENTS, 10**6, mean_stay, censoring_effect), []
    seen = follow_up_of(new)
    whole = follow_up_of(new.assign(Days=new["Truth"], Status="dead"))
    for seed in range(cohorts):
        frame = followed(patients, seed, mean_stay, censoring_effect)
        X, follow_up = design_matrix(frame), follow_up_of(frame).fit_censoring_model(frame[TESTS])

        def fit(rows, X=X, follow_up=follow_up, frame=frame):
            training = follow_up[rows].fit_censoring_model(frame[TESTS].iloc[rows])
            return fitted(X[rows], training.y, training.fitting_weights)

        rows, risk = predictions(X, follow_up.strata, fit, repeats, seed)
        held_out = follow_up[rows["row"].to_numpy()]
        rows = rows.assign(outcome=held_out.y, score=risk, predicted=1 * (risk > 0.3))
        estimates = measure(rows.assign(**held_out.columns()), DESIGN).estimates
        risk, ones = expit(design_matrix(new) @ fit(np.arange(patients))), np.ones((1, len(new)))
        for metric in applicable(True, False, DESIGN.thresholds, is_follow_up=True):
            # Harrell's C depends on the censoring, so its truth is under the same.
            times = seen if metric.needs_follow_up else whole
            truth = metric(Weighted(times.y, 1 * (risk > 0.3), risk, ones, follow_up=times))[0]
            lines.append((metric.key, truth, estimates[metric.key]))
    return coverage_and_width(lines)


def coverage_of_grades(patients, repeats, cohorts):
    outcome, new, lines = Outcome(outcome="Grade", grades=GRADES), graded(NEW_PATIENTS, 10**6), []
    true = new["Grade"].map(GRADES.index).to_numpy()
    for seed in range(cohorts):
        frame = graded(patients, seed)
        X, place = design_matrix(frame), frame["Grade"].map(GRADES.index).to_numpy()
        answers = 1 * (place[:, None] > np.arange(3))

        def fit(rows, X=X, answers=answers):
            return np.transpose([fitted(X[rows], y, np.ones(len(y))) for y in answers[rows].T])

        rows, risks = predictions(X, place, fit, repeats, seed)
        by_question = [
            rows.assign(outcome=y[rows["row"]], score=risk, predicted=1 * (risk > 0.5))
            for y, risk in zip(answers.T, coherent(risks, Kind.GRADES).T, strict=True)
        ]
        refitting = np.mean([measure(each, DESIGN).refitting for each in by_question])
        estimates = agreement(by_question, outcome, DESIGN, refitting).estimates
        risks = coherent(expit(design_matrix(new) @ fit(np.arange(patients))), Kind.GRADES)
        called = chosen(risks, risks, Kind.GRADES, are_risks=True)
        truths = (true == called).mean(), cohen_kappa_score(true, called, weights="quadratic")
        lines += zip(estimates, truths, estimates.values(), strict=True)
    return coverage_and_width(lines)


def against_cox(name, outcome, event, time, horizon, later):
    frame = pd.read_csv(f"{os.environ['HEMOBENCH_DATA']}/clinical/{name}.csv")
    keys = {"outcome": outcome, "positive": event, "time": time, "horizon": horizon}
    keys |= {"exclude": later, "competing": COMPETING_VALUES.get(name, "none")}
    families = {"recommended": None, "cox": None}
    study = study_of(cohort={"file": "t.csv", **keys}, families=families, repeats=5, steps={})
    cohort = cohort_of(frame, **keys)
    found, risk = InMemory(study, cohort).summary()["mean"]["leak_free"], cohort.answers.prevalence
    return (
        f"{name}, {1 - cohort.answers.known.mean():.0%} censored: AUC "
        f"{found['auc', 'recommended']:.3f} against Cox's {found['auc', 'Cox']:.3f}; mean risk "
        f"{risk / found['observed_over_expected', 'recommended']:.3f} against {risk:.3f}"
    )


def where_cox_is_true(seed, patients=500, features=20):
    """The share censored, and recommended's AUC less Cox's in new patients."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(patients + NEW_PATIENTS, features))
    event = rng.exponential(900 * np.exp(-X @ rng.normal(0, features**-0.5, features)))
    ours, lost = event[:patients], rng.exponential(160, patients)
    follow_up, aucs = FollowUp.from_times(np.minimum(ours, lost), ours <= lost, 365), []
    for model in (RecommendedClassifier(random_state=0), CoxRisk()):
        model.fit(X[:patients], follow_up.y, follow_up=follow_up)
        aucs.append(roc_auc_score(event[patients:] <= 365, model.score_samples(X[patients:])))
    return 1 - follow_up.known.mean(), aucs[0] - aucs[1]


def measure_censoring_bias(patient_count, cohort_count):
    """Return the error in mean risk in the top sixth of CRP, by Kaplan-Meier and Cox weights."""
    errors = []
    for seed in range(cohort_count):
        frame = followed(patient_count, seed, mean_stay=800, censoring_effect=0.9)
        X, is_high = design_matrix(frame), frame["CRP"] > frame["CRP"].quantile(5 / 6)
        uncensored = fitted(X, 1.0 * (frame["Truth"] <= 365).to_numpy(), np.ones(len(X)))
        independent = follow_up_of(frame)
        errors.append(
            [
                np.mean(
                    expit(X @ fitted(X, each.y, each.fitting_weights)), where=is_high.to_numpy()
                )
                - np.mean(expit(X @ uncensored), where=is_high.to_numpy())
                for each in (independent, independent.fit_censoring_model(frame[TESTS]))
            ]
        )
    return np.mean(errors, axis=0)


def main():
    cohorts = int(os.environ.get("COHORTS", 1000))
    for patient_count in (400, 3000):
        errors = measure_censoring_bias(patient_count, cohorts).round(3)
        print(f"{patient_count} patients: bias by Kaplan-Meier and Cox weights {errors}")
    for name, keys in TABLES.items():
        print(against_cox(name, *keys), flush=True)
    censored, gains = np.transpose([where_cox_is_true(seed) for seed in range(20)])
    print(f"Cox is true, {censored.mean():.0%} censored: recommended's AUC less Cox's", end=" ")
    print(f"is {gains.mean():.3f} on average, and {gains.min():.3f} at worst", flush=True)
    for patients, mean_stay, repeats, effect in CENSORING_CASES:
        found = coverage_of_follow_up(patients, mean_stay, repeats, cohorts, effect)
        censored = 1 - follow_up_of(followed(NEW_PATIENTS, 0, mean_stay, effect)).known.mean()
        case = f"{patients} patients, {censored:.0%} censored, censoring effect {effect}"
        print(f"{case}, x{repeats}\n{found.round(3)}")
    for patients, repeats in ((150, 5), (600, 1)):
        found = coverage_of_grades(patients, repeats, cohorts)
        print(f"{patients} graded patients, x{repeats}\n{found.round(3)}")
