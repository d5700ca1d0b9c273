"""A calibrated risk from a small ensemble, with one setting for every cohort."""

from typing import Any, Self

import numpy as np
from scipy.special import expit, ndtri
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier

from hemobench.errors import InputError, listed
from hemobench.models.base import BinaryClassifier, draw_seed, sorted_values
from hemobench.models.calibration import (
    TRUST_IN_LOG_ODDS,
    finite_log_odds,
    fit_blend,
    level_for,
    risk_threshold,
)
from hemobench.models.cox import CoxRisk
from hemobench.models.forest import ExtraTrees
from hemobench.stats.censoring import FollowUp
from hemobench.tuning.folds import inner_folds

FOLDS = 5
KNOTS = 41
MEMBER_EDGES = (1e-6, 1e-6, 0.01, 1e-6)
"""How far each member's probability is kept from 0 and 1. A forest's can reach both."""
USUAL_SUM = 1.3
"""Of the blend's weights. It is over 1 since the members are penalised, and then averaged."""
TOWARDS_COX = (2.8, 0.6, 0.6, 0.6)
"""In a follow-up, each member's prior weight against an equal share. Cox's sees the most."""
IN_ORDER = (["no", "yes"], ["negative", "positive"], ["false", "true"], ["0", "1"])
"""Text labels whose second is plainly the positive one."""


class NormalScores(TransformerMixin, BaseEstimator):
    """Replace each value by the normal score of its training rank, and a gap by the middle rank's.

    Units, skew and outliers then don't matter. Tied values share their middle rank, so a 0/1
    column stays near the others' scale.
    """

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        self.knots_ = []
        for column in X.T:
            seen = sorted_values(column)
            knots = np.unique(np.quantile(seen, np.linspace(0, 1, KNOTS), method="nearest"))
            rank = (np.searchsorted(seen, knots) + np.searchsorted(seen, knots, "right")) / 2
            self.knots_.append(np.array([knots, ndtri((rank / seen.size).clip(0.005, 0.995))]))
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        scores = [np.interp(column, *knots) for column, knots in zip(X.T, self.knots_, strict=True)]
        return np.nan_to_num(np.column_stack(scores))


class FourierFeatures(RBFSampler):
    """``RBFSampler`` with its cosines in single precision, which NumPy does ten times as fast."""

    def transform(self, X: np.ndarray) -> np.ndarray:
        angles = X @ self.random_weights_
        angles += self.random_offset_
        cosines = np.cos(angles.astype(np.float32))
        return np.multiply(cosines, np.sqrt(2 / self.n_components), out=angles)


class RecommendedClassifier(BinaryClassifier):
    """A blend of logistic regression, its kernel version, extra trees and gradient boosting.

    The four are fitted on each of five inner folds. Their out-of-fold predictions set the blend's
    weights, its calibration and its threshold. A new row gets the mean of the five blends. It
    takes raw values with gaps and makes no synthetic rows. Its trees memorise the training
    patients' outcomes, so treat a fitted model as patient data.

    Parameters
    ----------
    sensitivity : float or None
        The sensitivity that ``predict`` aims for on new patients. None balances sensitivity
        and specificity. So ``predict`` cuts at ``threshold_``, which is seldom 0.5.
    pos_label : a label, or None
        The positive class: the one whose risk ``score_samples`` gives, and whose patients
        ``sensitivity`` counts. None takes the greater of two numbers, True, 'yes' or 'positive'.
        With any other text labels, a ``sensitivity`` needs it.

    Attributes
    ----------
    threshold_ : the risk above which a patient is called positive
    weights_, intercept_ : the blend of the members' log odds

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = RecommendedClassifier(random_state=0).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.93
    True
    """

    _allow_nan = True
    gives_risk = True
    holds_training_rows = "yes"
    pos_label = None  # Format 1 models were saved without it.

    def __init__(
        self, *, sensitivity: float | None = None, pos_label: Any = None, random_state: Any = None
    ) -> None:
        self.sensitivity = sensitivity
        self.pos_label = pos_label
        self.random_state = random_state

    def _positive_place(self) -> int:
        classes = self.classes_.tolist()
        if self.pos_label is not None:
            if self.pos_label not in classes:
                raise InputError(f"pos_label is '{self.pos_label}', but y has {listed(classes)}.")
            return classes.index(self.pos_label)
        is_plain = (
            not isinstance(classes[1], str) or [text.casefold() for text in classes] in IN_ORDER
        )
        if self.sensitivity is not None and not is_plain:
            raise InputError(
                f"A sensitivity needs to know which of {listed(classes)} is the positive class. "
                "Name it with pos_label."
            )
        return 1

    def _fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray,
        rng: np.random.Generator,
        follow_up: FollowUp | None = None,
    ) -> None:
        if self.sensitivity is not None and not 0 < self.sensitivity < 1:
            raise InputError(f"sensitivity must lie between 0 and 1, not {self.sensitivity}.")
        folds = inner_folds(follow_up.strata if follow_up else y, groups, FOLDS, rng)
        # With one patient in a class nothing can be held out, and the rows score themselves.
        held_out = [folds == fold for fold in np.unique(folds)] if folds is not None else []
        splits = [(~rows, rows) for rows in held_out] or [(np.ones(len(y), bool),) * 2]

        self.scaler_ = NormalScores().fit(X)
        Z = self.scaler_.transform(X)
        self.members_, scores = [], np.empty((len(y), len(MEMBER_EDGES)))
        for train, test in splits:
            members = _members(int(train.sum()), Z.shape[1], draw_seed(rng))
            if follow_up:
                self.members_.append(_fitted_to_follow_up(members, Z[train], follow_up[train]))
            else:
                self.members_.append([member.fit(Z[train], y[train]) for member in members])
            scores[test] = _log_odds(self.members_[-1], Z[test])
        if follow_up:
            self.weights_, self.intercept_ = _blend_of_follow_up(scores, follow_up)
        else:
            self.weights_, self.intercept_ = fit_blend(scores, y, TRUST_IN_LOG_ODDS, USUAL_SUM)
        counts = follow_up.weights if follow_up else None
        self.threshold_ = risk_threshold(self._risk(scores), y, self.sensitivity, counts)

    def _fit_follow_up(
        self, X: np.ndarray, follow_up: FollowUp, groups: np.ndarray, rng: np.random.Generator
    ) -> None:
        self._fit(X, follow_up.y, groups, rng, follow_up)

    def _risk(self, log_odds: np.ndarray) -> np.ndarray:
        return expit(log_odds @ self.weights_ + self.intercept_)

    def _score(self, X: np.ndarray) -> np.ndarray:
        Z = self.scaler_.transform(X)
        return self._risk(np.mean([_log_odds(members, Z) for members in self.members_], axis=0))

    def predict_proba(self, X: Any) -> np.ndarray:
        """The calibrated probability of each class."""
        return self._both_classes(X)


def _members(rows: int, columns: int, seed: int) -> list[BaseEstimator]:
    return [
        LogisticRegression(max_iter=500),
        make_pipeline(
            FourierFeatures(gamma=0.5 / columns, n_components=400, random_state=seed),
            LogisticRegression(C=3, max_iter=500),
        ),
        ExtraTrees(
            80,
            # Leaves grow with the table, so that a forest's size on disk does not.
            min_samples_leaf=max(2, rows // 500),
            max_features=min(max(1, int(0.4 * columns)), 50),
            random_state=seed,
        ),
        XGBClassifier(
            n_estimators=150,
            max_depth=3,
            learning_rate=0.05,
            subsample=0.7,
            colsample_bynode=0.5,
            max_bin=64,
            n_jobs=1,
            random_state=seed,
        ),
    ]


def _fitted_to_follow_up(
    members: list[BaseEstimator], Z: np.ndarray, follow_up: FollowUp
) -> list[BaseEstimator]:
    """Cox's model takes the logistic one's place, since it learns from censored patients too."""
    _, kernel, *trees = members
    known = follow_up.known
    X, y, weights = Z[known], follow_up.y[known], follow_up.fitting_weights[known]
    return [
        CoxRisk().fit(Z, follow_up.y, follow_up=follow_up),
        kernel.fit(X, y, logisticregression__sample_weight=weights),
        *(member.fit(X, y, sample_weight=weights) for member in trees),
    ]


def _blend_of_follow_up(scores: np.ndarray, follow_up: FollowUp) -> tuple[np.ndarray, float]:
    """Its level makes the mean risk of all the rows, censored or not, the observed risk."""
    leaning, y, counts = np.array(TOWARDS_COX), follow_up.y, follow_up.fitting_weights
    weights = leaning * fit_blend(scores * leaning, y, TRUST_IN_LOG_ODDS, weights=counts)[0]
    return weights, level_for(scores @ weights, float(np.average(y, weights=counts)))


def _log_odds(members: list[BaseEstimator], Z: np.ndarray) -> np.ndarray:
    risks = np.column_stack([member.predict_proba(Z)[:, 1] for member in members])
    return finite_log_odds(risks, np.array(MEMBER_EDGES))
