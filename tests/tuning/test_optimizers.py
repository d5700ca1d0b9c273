import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hemobench.registry import OPTIMIZERS
from hemobench.tuning.objective import Objective
from hemobench.tuning.optimizers import sma
from hemobench.tuning.search import minimize

SHIFT = np.array([2.3, -3.1])
BOX = {"log2_c": (-5, 5), "log2_gamma": (-5, 5)}


def sphere(points):
    return ((points - SHIFT) ** 2).sum(axis=1)


def rastrigin(points):
    x = points - SHIFT
    return (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(axis=1)


def ackley(points):
    x = points - SHIFT
    near = 20 * np.exp(-0.2 * np.sqrt((x**2).mean(axis=1)))
    return 20 + np.e - near - np.exp(np.cos(2 * np.pi * x).mean(axis=1))


def traced(optimizer, seed, **settings):
    tried = []

    def function(points):
        tried.append(points.copy())
        return rastrigin(points)

    return minimize(function, optimizer, seed, **settings), np.vstack(tried)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@given(st.integers(0, 10**6), st.floats(-9, 5), st.floats(0.1, 6), st.integers(2, 9))
def test_stays_in_bounds_and_never_loses_its_best(optimizer, seed, low, width, agents):
    bounds = {"log2_c": (low, low + width), "log2_gamma": (1, 2)}
    found, tried = traced(optimizer, seed, agents=agents, iterations=5, **bounds)
    assert ((tried >= [low, 1]) & (tried <= [low + width, 2])).all()
    assert found.best_value == rastrigin(tried).min() == rastrigin(found.best[None])[0]
    assert found.history == sorted(found.history, reverse=True)
    assert found.history[-1] == found.best_value


@pytest.mark.parametrize("optimizer", sorted(OPTIMIZERS.keys() - {"grid"}))
def test_repeats_under_a_seed_and_not_otherwise(optimizer):
    first, again, other = (traced(optimizer, seed)[1] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first[:20], other[:20])


@pytest.mark.parametrize("function", [sphere, rastrigin, ackley])
@pytest.mark.parametrize("optimizer", sorted(OPTIMIZERS.keys() - {"grid"}))
def test_beats_random_search_with_the_same_budget(optimizer, function):
    ours, random = [], []
    for seed in range(30):
        found = minimize(function, optimizer, seed, **BOX)
        points = np.random.default_rng(seed + 100).uniform(-5, 5, (len(found.values), 2))
        ours.append(found.best_value)
        random.append(function(points).min())
    assert np.median(ours) < np.median(random)


def test_the_grid_has_441_points_and_finds_the_nearest():
    found = minimize(sphere, "grid", 0)
    assert len(found.values) == 441
    assert found.best.tolist() == [2.5, -3.0]


def test_ties_go_to_the_smaller_c_then_the_smaller_gamma():
    plateau = minimize(lambda points: 1.0 * (points.sum(axis=1) < 2), "grid", 0)
    assert plateau.best.tolist() == [-3.0, 5.0]


def test_the_ga_runs_the_papers_population_and_generations():
    found, tried = traced("ga", 0)
    assert (len(tried), len(found.history)) == (50 * 31, 30)
    steps = (tried - [-5, -15]) / [20, 18] * 1023
    assert np.allclose(steps, steps.round())


def test_without_crossover_or_mutation_the_ga_tries_nothing_new():
    _, tried = traced("ga", 0, options={"crossover": 0, "mutation": 0})
    assert set(map(tuple, tried)) == set(map(tuple, tried[:50]))


def test_on_a_plateau_sma_shrinks_to_the_origin():
    tried = []

    def flat(points):
        tried.append(points)
        return np.zeros(len(points))

    sma.search(Objective(flat, [(-5, 5)] * 2), np.random.default_rng(0), 20, 50)
    assert np.median(abs(tried[-1])) < 1e-6


def test_unknown_names_are_refused():
    with pytest.raises(ValueError, match="Did you mean 'sma'"):
        minimize(sphere, "SMA", 0)
    with pytest.raises(ValueError, match="Did you mean 'mutation'"):
        minimize(sphere, "ga", 0, options={"mutaton": 0.2})
