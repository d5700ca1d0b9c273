"""Cox regression and its cumulative incidence, against statsmodels and a known truth."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from statsmodels.duration.hazard_regression import PHReg

from hemobench.models.cox import CoxRisk
from hemobench.stats.censoring import FollowUp
from hemobench.stats.partial_likelihood import RiskSets
from tests.outcomes import TESTS, follow_up_of, followed, simulate_competing_events


def fit_cox(X, follow_up):
    return CoxRisk(penalty=1e-9).fit(X, follow_up.y, follow_up=follow_up)


@given(st.lists(st.tuples(st.integers(1, 4), st.booleans(), st.integers(-3, 3)), min_size=2))
def test_partial_likelihood_matches_statsmodels_efron(rows):
    time, event, x = map(np.array, zip(*rows, strict=True))
    assume(event.any())
    reference = PHReg(1.0 * time, 1.0 * x[:, None], event, ties="efron", hasconst=False)
    log_likelihood, expected_events = RiskSets(time, event).compute_likelihood(0.4 * x)
    assert log_likelihood == pytest.approx(reference.loglike(np.array([0.4])))
    assert (event - expected_events) @ x == pytest.approx(reference.score(np.array([0.4]))[0])


def test_cox_matches_statsmodels_without_ties():
    frame = followed(300, seed=2)
    frame["Days"] += np.linspace(0.1, 0.9, len(frame))
    X, follow_up = np.log(frame[TESTS].to_numpy()), follow_up_of(frame)
    model, reference = fit_cox(X, follow_up), PHReg(follow_up.time, X, follow_up.event).fit()
    assert model.coef_ == pytest.approx(reference.params, abs=1e-3)
    times, hazard, _ = reference.baseline_cumulative_hazard[0]
    by_horizon = hazard[np.searchsorted(times, 365, "right")]  # Each is that just before its time.
    risks = 1 - np.exp(-by_horizon * np.exp(X @ reference.params))
    assert model.score_samples(X) == pytest.approx(risks, abs=1e-3)


@pytest.mark.parametrize("time_step", [1, 3])
def test_cox_recovers_true_risks_from_rounded_times(time_step):
    rng = np.random.default_rng(0)
    x = rng.normal(size=20_000)
    event_time = time_step * np.ceil(rng.exponential(15 * np.exp(-x)) / time_step)
    follow_up = FollowUp.from_times(event_time.clip(max=12), event_time <= 12, horizon=6)
    model = fit_cox(x[:, None], follow_up)
    assert model.coef_ == pytest.approx([1], abs=0.025 * time_step + 0.01)
    errors = model.score_samples(x[:, None]) + np.expm1(-6 / 15 * np.exp(x))
    assert abs(errors.mean()) < 0.01
    assert abs(errors[x > 1].mean()) < 0.03


def test_cause_specific_models_recover_true_incidence():
    frame, incidence = simulate_competing_events(20_000, seed=0)
    X = np.column_stack([np.log(frame[TESTS]), frame["Age"]])
    has_event, has_died = (frame["Status"].to_numpy() == name for name in ("progressed", "died"))
    model = fit_cox(X, FollowUp.from_times(frame["Years"].to_numpy(), has_event, 10, has_died))
    assert model.competing_coef_[-1] == pytest.approx(0.1, abs=0.005)
    assert abs(model.score_samples(X) - incidence).mean() < 0.007
