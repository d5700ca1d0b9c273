"""Simulated patients with grades, a follow-up or a row for each result."""

import numpy as np
import pandas as pd

from hemobench.stats.censoring import FollowUp

GRADES = ["mild", "moderate", "severe", "critical"]
EFFECTS = np.array([0.7, -0.5, 0.4, 0, 0])
TESTS = ["CRP", "Albumin", "Urea", "Sodium", "Hb"]


def results(patients, rng):
    """Their tests, and how ill they are."""
    z = rng.standard_normal((patients, len(TESTS)))
    return pd.DataFrame((10 * np.exp(0.3 * z)).round(2), columns=TESTS), z @ EFFECTS


def graded(patients, seed):
    rng = np.random.default_rng(seed)
    frame, illness = results(patients, rng)
    places = np.searchsorted([-1, 0.8, 2.4], 1.5 * illness + rng.logistic(size=patients))
    return frame.assign(Grade=np.array(GRADES)[places])


def followed(patients, seed, mean_stay=400, censoring_effect=0):
    """'Truth' is the day of the event, whether or not it was seen.

    ``censoring_effect`` is the log hazard ratio of censoring for one SD of log CRP.
    """
    rng = np.random.default_rng(seed)
    frame, illness = results(patients, rng)
    event = np.ceil(rng.exponential(900 * np.exp(-illness)))
    mean_stays = mean_stay * np.exp(-censoring_effect * np.log(frame["CRP"] / 10) / 0.3)
    lost = np.ceil(rng.exponential(mean_stays))
    status = np.where(event <= lost, "dead", "alive")
    return frame.assign(Days=np.minimum(event, lost), Status=status, Truth=event)


def follow_up_of(frame, horizon=365):
    is_dead = frame["Status"].to_numpy() == "dead"
    return FollowUp.from_times(frame["Days"].to_numpy(), is_dead, horizon)


def simulate_competing_events(patient_count, seed):
    """Return a table in which death rises steeply with age, and the true ten-year incidence."""
    rng = np.random.default_rng(seed)
    frame, illness = results(patient_count, rng)
    age = rng.integers(40, 91, patient_count)
    rates = np.array([0.02 * np.exp(illness), 0.06 * np.exp(0.1 * (age - 65))])
    times = np.vstack([rng.exponential(1 / rates), rng.uniform(3, 25, patient_count)])
    status = np.array(["progressed", "died", "alive"])[times.argmin(axis=0)]
    total_rate = rates.sum(axis=0)
    incidence = rates[0] / total_rate * -np.expm1(-10 * total_rate)
    return frame.assign(Age=age, Years=times.min(axis=0).round(2), Status=status), incidence


def export(patients, seed):
    """A row for each result, in draws 0, 5, 30 and 100 hours after admission, and the patients."""
    rng = np.random.default_rng(seed)
    usual, illness = results(patients, rng)
    admitted = pd.Timestamp("2024-03-13") + pd.to_timedelta(rng.integers(1, 10**5, patients), "min")
    people = pd.DataFrame(
        {
            "MRN": [f"H{1000 + number}" for number in range(patients)],
            "Age": rng.integers(20, 90, patients),
            "Admitted": admitted,
            "Discharged": admitted + pd.to_timedelta(rng.integers(110, 900, patients), "h"),
            "Died": np.where(2 * illness + rng.logistic(size=patients) > 0.7, "yes", "no"),
        }
    )
    draws = [
        (usual * rng.normal(1, 0.05, usual.shape))
        .round(2)
        .assign(MRN=people["MRN"], Taken=admitted + pd.Timedelta(hours=hours), Hours=hours)
        for hours in (0, 5, 30, 100)
    ]
    long = pd.concat(draws).melt(["MRN", "Taken", "Hours"], var_name="Test", value_name="Value")
    return long.sort_values(["MRN", "Taken"], kind="stable", ignore_index=True), people
