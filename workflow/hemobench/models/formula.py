"""A published score: the value of its formula, and its cut-off or its calibration."""

import ast
import operator
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator

from hemobench.config.formula import compared_text, parse_formula
from hemobench.errors import InputError, nearest
from hemobench.models.base import BinaryClassifier
from hemobench.models.calibration import fit_blend, risk_threshold
from hemobench.models.declared import numbers_of
from hemobench.stats.censoring import Weights, of_rows, or_ones

LARGEST = 1e100
"""An infinite score is stored as this, with its sign."""
RISK_TOLERANCE = 1e-9
EXTRAPOLATION_SLOPE = 1e-3
"""Beyond the finite training scores the calibration curve rises only enough to keep the ranks."""


def _as_number(test: Callable) -> Callable:
    """So that points add up: two of NumPy's truths would add to one."""
    return lambda *values: np.asarray(test(*values), float)


_OPERATORS: dict[Any, Callable] = {
    **{ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide},
    **{ast.Pow: np.float_power, ast.USub: np.negative, ast.UAdd: np.positive},
    **{ast.Lt: _as_number(np.less), ast.LtE: _as_number(np.less_equal)},
    **{ast.Gt: _as_number(np.greater), ast.GtE: _as_number(np.greater_equal)},
    **{ast.Eq: _as_number(operator.eq), ast.NotEq: _as_number(operator.ne)},
    ast.Not: _as_number(np.logical_not),
    ast.And: _as_number(lambda *values: reduce(np.logical_and, values, True)),
    ast.Or: _as_number(lambda *values: reduce(np.logical_or, values, False)),
}
_FUNCTIONS: dict[str, Callable] = {
    **{"sqrt": np.sqrt, "exp": np.exp, "abs": np.abs},
    **{"log": np.log, "ln": np.log, "log10": np.log10, "log2": np.log2},
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
}


@np.errstate(all="ignore")
def _evaluate_tree(tree: ast.expr, columns: dict[str, np.ndarray]) -> np.ndarray:
    """Evaluate each node once, children first, so that depth is no limit."""
    values: dict[ast.AST, Any] = {}
    for node in reversed(list(ast.walk(tree))):
        match node:
            case ast.Name(name) if name in columns:
                values[node] = columns[name]
            case ast.Constant(str(text)):
                values[node] = text.casefold()
            case ast.Constant(number):
                values[node] = float(repr(number))  # float(10**400) would raise OverflowError.
            case ast.UnaryOp(op, operand):
                values[node] = _OPERATORS[type(op)](values[operand])
            case ast.BinOp(left, op, right):
                values[node] = _OPERATORS[type(op)](values[left], values[right])
            case ast.BoolOp(op, operands):
                values[node] = _OPERATORS[type(op)](*map(values.get, operands))
            case ast.Compare(left, ops, comparators):
                sides = zip(ops, pairwise(map(values.get, (left, *comparators))), strict=True)
                results = (_OPERATORS[type(op)](*pair) for op, pair in sides)
                values[node] = _OPERATORS[ast.And](*results)
            case ast.IfExp(test, body, orelse):
                values[node] = np.where(values[test], values[body], values[orelse])
            case ast.Call(ast.Name(name), arguments):
                values[node] = _FUNCTIONS[name](*map(values.get, arguments))
    return np.asarray(values[tree], float)


class FormulaValue(BaseEstimator):
    """Transform rows into one column, the formula's value.

    With ``complete_cases``, a row is used only if it has every input and a defined value. Callers
    drop the others by ``get_row_mask``. ``transform`` itself imputes training medians and modes.
    """

    complete_cases = False  # Format 2 models were saved without it.

    def __init__(self, formula: str, *, complete_cases: bool = True) -> None:
        self.formula = formula
        self.complete_cases = complete_cases

    def fit_transform(self, X: pd.DataFrame, y: object = None) -> pd.DataFrame:
        return self.fit(X).transform(X)

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        self.inputs_ = list(parse_formula(self.formula).columns.values())
        self._check_categories(X)
        self.usual_ = {name: _usual(numbers_of(X[name])) for name in self.inputs_}
        values = self._values(X)
        self.median_ = _usual(pd.Series(values[np.isfinite(values)]))
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        values = np.nan_to_num(self._values(X), nan=self.median_).clip(-LARGEST, LARGEST)
        return pd.DataFrame({"the formula": values}, X.index)

    def get_row_mask(self, X: pd.DataFrame) -> np.ndarray:
        """Return the mask of the rows of ``X`` that this formula can score."""
        if not self.complete_cases:
            return np.ones(len(X), bool)
        return X[self.inputs_].notna().all(axis=1).to_numpy() & ~np.isnan(self._values(X))

    def _check_categories(self, X: pd.DataFrame) -> None:
        formula = parse_formula(self.formula)
        nodes = list(ast.walk(formula.tree))
        compared = list(filter(None, map(compared_text, nodes)))
        for name, column in formula.columns.items():
            texts = [text for each, text in compared if each == name]
            is_text = not pd.api.types.is_float_dtype(numbers_of(X[column]))
            levels = [level.casefold() for level in X[column].cat.categories] if is_text else []
            for text in (text for text in texts if text.casefold() not in levels):
                hint = nearest(text, levels) or "It holds numbers."
                raise InputError(f"The formula's '{text}' is no value of '{column}'. {hint}")
            if is_text and len(texts) < sum(getattr(node, "id", None) == name for node in nodes):
                raise InputError(
                    f"'{column}' holds no numbers. In the formula, write "
                    f'({column} == "{levels[-1]}"), which is 1 or 0.'
                )

    def _values(self, X: pd.DataFrame) -> np.ndarray:
        formula = parse_formula(self.formula)
        names = {
            name: numbers_of(X[column]).fillna(self.usual_[column]).to_numpy()
            for name, column in formula.columns.items()
        }
        return _evaluate_tree(formula.tree, names)


def _usual(values: pd.Series) -> Any:
    if not pd.api.types.is_float_dtype(values):
        return str(values.mode()[0]) if values.count() else ""
    return float(values.median()) if values.count() else 0.0


def check_risks(risks: np.ndarray) -> None:
    """Raise InputError unless every value of a ``risk`` formula is from 0 to 1."""
    invalid_count = np.count_nonzero(abs(risks - 0.5) > 0.5 + RISK_TOLERANCE)
    if invalid_count:
        raise InputError(
            f"'risk' must be from 0 to 1, but is outside that range in {invalid_count:,} of "
            f"{len(risks):,} rows. Divide a percentage by 100, convert log odds x by "
            "1 / (1 + exp(-x)), or give the formula as 'score'."
        )


class FixedScore(BinaryClassifier):
    """Classify by one column, of which higher means positive.

    With a ``cutoff``, a row at or above it is positive. With ``is_risk``, the column is a
    probability and is returned unchanged. With neither, it is calibrated to a risk by an increasing
    function, which keeps its ranks and so its AUC.
    """

    holds_training_rows = "no"

    # Format 2 models were saved without these.
    is_risk = False
    finite_range_: tuple[float, float] = (-np.inf, np.inf)
    infinite_risks_: tuple[float, float] = (1.0, 0.0)

    def __init__(
        self,
        cutoff: float | None = None,
        *,
        is_risk: bool = False,
        sensitivity: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.cutoff = cutoff
        self.is_risk = is_risk
        self.sensitivity = sensitivity
        self.random_state = random_state

    @property
    def gives_risk(self) -> bool:
        return self.is_risk or self.cutoff is None

    def _fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray,
        rng: np.random.Generator,
        weights: Weights = None,
    ) -> None:
        if self.cutoff is not None:
            self.threshold_ = float(np.nextafter(self.cutoff, -np.inf))
            return
        if not self.is_risk:
            self._fit_calibration(X[:, 0], y, weights)
        self.threshold_ = risk_threshold(self._score(X), y, self.sensitivity, weights)

    def _fit_calibration(self, scores: np.ndarray, y: np.ndarray, weights: Weights) -> None:
        """Fit the curve on the finite scores, and a separate risk for each infinity."""
        is_finite = abs(scores) < LARGEST
        rows = is_finite if np.unique(y[is_finite]).size == 2 else np.ones(len(y), bool)
        finite_scores = scores[is_finite] if is_finite.any() else np.zeros(1)
        low, self.centre_, high = np.quantile(finite_scores, [0.25, 0.5, 0.75]).tolist()
        self.spread_ = float(high - low or finite_scores.std() or 1)
        # Whole units, so that the model stores no patient's value.
        compressed = self._compress_tails(finite_scores)
        self.finite_range_ = (float(np.floor(compressed.min())), float(np.ceil(compressed.max())))
        (self.slope_,), self.intercept_ = fit_blend(
            self._transform_scores(scores[rows])[:, None], y[rows], weights=of_rows(weights, rows)
        )
        # Each event rate is shrunk by one row towards the curve, which also covers an empty group.
        infinities = np.array([-LARGEST, LARGEST])
        group_weights = (scores == infinities[:, None]) * or_ones(weights, len(y))
        rates = (group_weights @ y + self._apply_curve(infinities)) / (group_weights.sum(1) + 1)
        self.infinite_risks_ = tuple(rates.tolist())

    def _compress_tails(self, scores: np.ndarray) -> np.ndarray:
        """Map scores linearly near the median, and logarithmically in the tails."""
        return np.arcsinh((scores - self.centre_) / self.spread_)

    def _transform_scores(self, scores: np.ndarray) -> np.ndarray:
        compressed = self._compress_tails(scores)
        clipped = compressed.clip(*self.finite_range_)
        return clipped + EXTRAPOLATION_SLOPE * np.arcsinh(compressed - clipped)

    def _apply_curve(self, scores: np.ndarray) -> np.ndarray:
        return expit(self.intercept_ + self.slope_ * self._transform_scores(scores))

    def _score(self, X: np.ndarray) -> np.ndarray:
        scores = X[:, 0]
        if self.is_risk:
            check_risks(scores)
            return scores.clip(0, 1)
        if self.cutoff is not None:
            return scores
        risks, (lowest_risk, highest_risk) = self._apply_curve(scores), self.infinite_risks_
        risks = np.where(scores <= -LARGEST, np.minimum(risks, lowest_risk), risks)
        return np.where(scores >= LARGEST, np.maximum(risks, highest_risk), risks)
