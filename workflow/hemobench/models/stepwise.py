"""Adding tests to a logistic regression one at a time, and cross-validating that whole search."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from hemobench.models.additive import Terms, ridge_logistic, with_ones


class Rung(NamedTuple):
    """One model along a search."""

    tests: list[int]
    """Those that it has, in the order chosen."""
    terms: np.ndarray
    weights: np.ndarray
    """The intercept, and then a coefficient for each term."""

    def log_odds(self, values: np.ndarray) -> np.ndarray:
        return self.weights[0] + values[:, self.terms] @ self.weights[1:]


class _Sample(NamedTuple):
    values: np.ndarray
    y: np.ndarray
    counts: np.ndarray


@dataclass(frozen=True)
class ForwardSearch:
    """``always`` and each of ``tests`` are positions among the terms."""

    terms: Terms
    counts: np.ndarray
    """Each row's weight."""
    always: np.ndarray
    tests: list[np.ndarray]
    costs: np.ndarray
    most: int
    ends_with_all: bool
    least_evidence: float = -np.inf
    """Past the first test, one with a lower log Bayes factor is not added."""

    def rungs(self, rows: np.ndarray, y: np.ndarray) -> Iterator[Rung]:
        """With no test, with one, and so on up to ``most``, and then with all if that is asked.

        A search that has stopped repeats its last rung.
        """
        sample = _Sample(self.terms.values[rows], y[rows], self.counts[rows])
        rung, has_stopped = self._fitted([], sample, None), False
        yield rung
        for _ in range(min(self.most, len(self.tests))):
            if not has_stopped and (best := self._best(rung, sample)) is not None:
                rung = self._fitted([*rung.tests, best], sample, rung.weights)
            else:
                has_stopped = True
            yield rung
        if self.ends_with_all and (rest := sorted({*range(len(self.tests))} - {*rung.tests})):
            yield self._fitted(rung.tests + rest, sample, rung.weights)

    def out_of_fold(self, rows: np.ndarray, y: np.ndarray, folds: np.ndarray) -> np.ndarray:
        """Each rung's log odds for each of the rows, from a search that didn't see its fold."""
        pieces = {}
        for fold in np.unique(folds):
            held_out = self.terms.values[rows[folds == fold]]
            pieces[fold] = [rung.log_odds(held_out) for rung in self.rungs(rows[folds != fold], y)]
        return np.hstack(list(pieces.values()))[:, np.argsort(np.argsort(folds, kind="stable"))]

    def _fitted(self, tests: list[int], sample: _Sample, start: np.ndarray | None) -> Rung:
        terms = np.concatenate([self.always, *(self.tests[test] for test in tests)])
        penalty = np.append(0, self.terms.penalty[terms])
        design = with_ones(sample.values[:, terms])
        return Rung(tests, terms, ridge_logistic(design, sample.y, sample.counts, penalty, start))

    def _best(self, rung: Rung, sample: _Sample) -> int | None:
        """The test with the most evidence for its cost or, if none has any, the best fit."""
        evidence, fit_per_term = self._evidence(rung, sample)
        evidence[rung.tests] = fit_per_term[rung.tests] = -np.inf
        best = int(np.argmax(evidence / self.costs if evidence.max() > 0 else fit_per_term))
        return None if rung.tests and evidence[best] < self.least_evidence else best

    def _evidence(self, rung: Rung, sample: _Sample) -> np.ndarray:
        """Each test's log Bayes factor and its chi-square for each term, by a score test."""
        values, y, counts = sample
        risk, design = expit(rung.log_odds(values)), with_ones(values[:, rung.terms])
        variances = counts * risk * (1 - risk)
        weighted = values.T * variances
        curvature = (design.T * variances) @ design
        curvature += np.diag(np.append(0, self.terms.penalty[rung.terms]) + 1e-9)
        shared = weighted @ design
        explained, gradient = np.linalg.solve(curvature, shared.T).T, counts * (y - risk) @ values

        evidence, sizes = (
            np.empty((2, len(self.tests))),
            np.array([test.size for test in self.tests]),
        )
        for size in np.unique(sizes):  # Tests with as many terms are done at once.
            at = np.array([test for test in self.tests if test.size == size])
            own = weighted[at] @ values.T[at].mT - shared[at] @ explained[at].mT
            own += self.terms.penalty[at][:, None] * np.eye(size)
            fit = (gradient[at] * np.linalg.solve(own, gradient[at][..., None])[..., 0]).sum(axis=1)
            complexity = np.linalg.slogdet(own)[1] - np.log(self.terms.penalty[at]).sum(axis=1)
            evidence[:, sizes == size] = (fit - complexity) / 2, fit / size
        return evidence
