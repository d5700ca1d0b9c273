"""All that a model file may hold beyond what skops trusts itself."""

from pkgutil import resolve_name

from hemobench.registry import BASELINES

# skops fixes its own list when it is imported, so an experimental estimator must be named here.
_TYPES = {
    "hemobench.models.additive.AdditiveLogistic",
    "hemobench.models.baselines.Baseline",
    "hemobench.models.chained.ChainedEquations",
    "hemobench.models.cox.CoxRisk",
    "hemobench.models.declared.DeclaredClassifier",
    "hemobench.models.declared.DeclaredTransformer",
    "hemobench.models.declared.NumericColumns",
    "hemobench.models.forest.ExtraTrees",
    "hemobench.models.forest.Forest",
    "hemobench.models.formula.FixedScore",
    "hemobench.models.formula.FormulaValue",
    "hemobench.models.hmcbcg.HMCBCGClassifier",
    "hemobench.models.preprocessing.Encoder",
    "hemobench.models.preprocessing.Imputer",
    "hemobench.models.preprocessing.Scaler",
    "hemobench.models.preprocessing.SomeColumns",
    "hemobench.models.ranked_svc.ForestRanking",
    "hemobench.models.ranked_svc.RankedSVC",
    "hemobench.models.ranked_svc.Selector",
    "hemobench.models.recalibrated.GivenRisk",
    "hemobench.models.recalibrated.Recalibrated",
    "hemobench.models.recommended.FourierFeatures",
    "hemobench.models.recommended.NormalScores",
    "hemobench.models.recommended.RecommendedClassifier",
    "hemobench.models.several.SeveralQuestions",
    "hemobench.models.several.SeveralRecalibrated",
    "hemobench.models.tuned_svc.TunedSVC",
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.feature_selection._mutual_info.mutual_info_classif",
    "sklearn.feature_selection._univariate_selection.chi2",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.impute._iterative.IterativeImputer",
    "sklearn.impute._iterative._ImputerTriplet",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
    "xgboost.core.Booster",
}

KEEP_ROWS = (
    *("sklearn.neighbors._classification.", "sklearn.svm._classes.SVC", "sklearn.svm._classes.Nu"),
    *("sklearn.impute._knn.", "sklearn.gaussian_process.", "sklearn.semi_supervised._label"),
    *("sklearn.decomposition._kernel_pca.", "sklearn.kernel_approximation.Nystroem"),
    "sklearn.preprocessing._data.QuantileTransformer",
)
"""How the names of the types begin that keep their training rows, or each one's values."""
KEEP_NO_ROWS = (
    *("hemobench.models.declared.", "hemobench.models.preprocessing.", "hemobench.models.chained."),
    *("hemobench.models.forest.", "hemobench.models.boosting.", "xgboost.", "sklearn._loss."),
    *("sklearn.calibration.", "sklearn.compose.", "sklearn.decomposition._pca.", "sklearn.dummy."),
    *("sklearn.discriminant_analysis.", "sklearn.ensemble.", "sklearn.feature_selection."),
    *("sklearn.impute._base.", "sklearn.impute._iterative.", "sklearn.linear_model."),
    *("sklearn.naive_bayes.", "sklearn.neural_network.", "sklearn.pipeline.", "sklearn.tree."),
    *("sklearn.preprocessing.", "sklearn.svm._classes.LinearSVC", "sklearn.utils._bunch."),
    "hemobench.models.several.",
)
"""The same for those that keep none. Of any other type it is unknown."""


def trusted_types() -> list[str]:
    baselines = map(resolve_name, BASELINES.values())
    return [*_TYPES, *(f"{kind.__module__}.{kind.__name__}" for kind in baselines)]
