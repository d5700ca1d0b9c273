"""What a config can name: steps, families, optimisers, plain classifiers and public cohorts.

Each takes one line here. Code is named and not imported, so that checking a config stays quick.
"""

from dataclasses import dataclass, field

SEARCH_ROWS = 1000
"""An optimiser scores its candidates on at most this many rows."""
CLUSTER_SEARCH_ROWS = 500
"""The same, for each of the 14 searches that one HMCBCG pool needs."""
KERNEL_ROWS = 5000
"""Anything whose cost grows faster than the rows is fitted on at most this many."""
CHAINED_COLUMNS = 40
"""Chained equations cost the cube of the columns. Any past this many get their mean."""

# In their usual order.
STEPS = {
    "impute": "hemobench.steps.impute:Impute",
    "scale": "hemobench.steps.scale:Scale",
    "resample": "hemobench.steps.resample:Resample",
    "select": "hemobench.steps.select.settings:Select",
}

# In the order of the report, which leads with the first that a study has.
FAMILIES = {
    "recommended": "hemobench.families.recommended.settings:Recommended",
    "bedside": "hemobench.families.bedside.settings:Bedside",
    "hmcbcg": "hemobench.families.hmcbcg.settings:Hmcbcg",
    "rf_svm": "hemobench.families.rf_svm.settings:RfSvm",
    "cox": "hemobench.families.cox.settings:Cox",
    "baselines": "hemobench.families.baselines.settings:Baselines",
}
USUAL_FAMILIES = ["recommended", "baselines"]
NEW_STUDY_FAMILIES = ["recommended", "bedside", "baselines"]
"""Those that ``hemobench init`` writes."""
FOLLOW_UP_FAMILIES = ["cox"]
"""Those that a follow-up gets beside either list."""
COMPARATOR = "hemobench.families.compared.settings:Comparator"
PANEL = "hemobench.families.panel.settings:Panel"
PIPELINE = "hemobench.families.declared.settings:Pipeline"
"""The family of each method that a config declares."""


@dataclass(frozen=True)
class Optimizer:
    """An optimiser's name in tables, and its settings. The defaults are the severity paper's."""

    label: str
    agents: int = 20
    iterations: int = 50
    log2_c: tuple[float, float] = (-5, 5)
    log2_gamma: tuple[float, float] = (-5, 5)
    options: dict[str, float] = field(default_factory=dict)
    spelt_out: str = ""

    @property
    def described(self) -> str:
        return f"{self.spelt_out} ({self.label})" if self.spelt_out else self.label


_GA_OPTIONS = {"crossover": 0.8, "mutation": 0.1, "bit_flip": 0.05, "tournament": 3, "bits": 10}

# Each key is a module in tuning/optimizers.
OPTIMIZERS = {
    "ga": Optimizer("GA", 50, 30, (-5, 15), (-15, 3), _GA_OPTIONS, "a genetic algorithm"),
    "sma": Optimizer("SMA", spelt_out="the slime mould algorithm"),
    "hho": Optimizer("HHO", spelt_out="Harris hawks optimisation"),
    "mfo": Optimizer("MFO", spelt_out="moth-flame optimisation"),
    "pso": Optimizer("PSO", spelt_out="particle swarm optimisation"),
    "grid": Optimizer("Grid", options={"step": 0.5}, spelt_out="a grid search"),
}
OPTIMIZER_OPTIONS = [name for optimizer in OPTIMIZERS.values() for name in optimizer.options]

BASELINES = {
    "GBDT": "hemobench.models.boosting:BoostedTrees",
    "SVM": "sklearn.svm:SVC",
    "RF": "hemobench.models.forest:RandomForest",
    "LR": "sklearn.linear_model:LogisticRegression",
    "XGBoost": "xgboost:XGBClassifier",
}
TAKE_WEIGHTS = {"GBDT", "SVM", "RF", "LR", "XGBoost"}
"""The baselines whose fit has ``sample_weight``, which a follow-up needs."""
HOLD_TRAINING_ROWS = {"GBDT": True, "SVM": True, "RF": True, "LR": False, "XGBoost": True}
"""Whether a fitted baseline reveals training rows or outcomes. An unlisted one is unknown."""

COHORTS = {
    "einstein": "hemobench.data.cohorts.einstein:SOURCE",
    "ictcf": "hemobench.data.cohorts.ictcf:SOURCE",
    "san_raffaele": "hemobench.data.cohorts.san_raffaele:SOURCE",
    "simulated": "hemobench.data.cohorts.simulated:SOURCE",
}
