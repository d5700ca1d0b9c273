"""Tables that follow the severity paper's."""

from collections.abc import Iterator

import pandas as pd

from hemobench.config.protocol import HONEST
from hemobench.evaluation.metrics import ACCURACY, MCC, SENSITIVITY, SPECIFICITY, keys
from hemobench.families.rf_svm.search import EARLY_EVALUATIONS, Search
from hemobench.families.rf_svm.settings import GRID, RfSvm
from hemobench.reporting.display import ReportTable
from hemobench.reporting.labels import (
    in_text,
    protocol_label,
    scheme_name,
)
from hemobench.reporting.study import FinishedStudy, where
from hemobench.reporting.tables.with_paper import printed_rows, scores_with_paper

METRICS = [ACCURACY, MCC, SENSITIVITY, SPECIFICITY]
OVER_FOLDS = "averaged over the folds in which each metric is defined."


def rivals(study: FinishedStudy) -> list[str]:
    """The methods that ran leak-free, other than the series of subset sizes."""
    variants = study.family(RfSvm).variants()
    named = [name for name, variant in variants.items() if not variant.in_series]
    return [name for name in named if study.ran(HONEST, study.scheme, name)]


def searches(study: FinishedStudy) -> pd.DataFrame:
    return where(study.logged(Search), scheme=study.scheme, method=rivals(study))


def gains_over_grid(study: FinishedStudy) -> pd.DataFrame:
    """Each optimiser's leak-free gain in accuracy, by method."""
    tests = where(study.tested.t_tests, protocol=HONEST, scheme=study.scheme, against=GRID)
    return where(tests, metric=ACCURACY.key, method=rivals(study)).set_index("method")


def _over_folds(study: FinishedStudy, method: str) -> dict[str, pd.DataFrame]:
    """Under each protocol's label, each repeat's mean over its folds, as the paper has it."""
    by_split = {
        protocol_label(study, protocol): study.performance(method, protocol).by_split
        for protocol in study.protocols(study.scheme, method)
    }
    return {name: each[keys(METRICS)].groupby(level=0).mean() for name, each in by_split.items()}


def subset_sizes(study: FinishedStudy) -> Iterator[ReportTable]:
    series = study.family(RfSvm).series()
    if not (series and rivals(study)):
        return
    printed, rows = printed_rows(study, "performance", "method", "metric"), []
    means = {method: _over_folds(study, method) for method in series}
    for metric in METRICS:
        for method in series:
            row = {"metric": metric.name, "method": method}
            if (method, metric.key) in printed:
                row["paper"] = printed[method, metric.key]["mean"]
            rows.append(row | {name: of[metric.key].mean() for name, of in means[method].items()})
    caption = "An SMA-tuned SVM on the top 1, 2, ... features, " + OVER_FOLDS
    yield ReportTable("subset_sizes", "detail", caption, pd.DataFrame(rows))


def repeats(study: FinishedStudy) -> Iterator[ReportTable]:
    if not rivals(study):
        return
    method, columns = study.family(RfSvm).main_method(), {}
    for label, means in _over_folds(study, method).items():
        means = means.rename(lambda repeat: str(repeat + 1))
        overall = means.agg(["mean", "std"]).rename({"std": "sd"})
        columns[label] = pd.concat([means, overall]).unstack()
    frame = pd.DataFrame(columns).reindex(max(columns.values(), key=len).index)
    if printed := printed_rows(study, "repeats", "metric", "repeat"):
        values = [printed[key]["mean"] if key in printed else None for key in frame.index]
        frame.insert(0, "paper", values)
    frame = frame.rename({metric.key: metric.name for metric in METRICS}, level=0)
    frame = frame.rename_axis(["metric", "repeat"]).reset_index()
    caption = f"{in_text(study, method)} in each repeat, {OVER_FOLDS}"
    if study.config.draw:
        caption += " Each of our repeats is a different draw of patients."
        caption += " The paper's all have the same patients, so they vary less." * bool(printed)
    yield ReportTable("repeats", "detail", caption, frame, 4)


def optimizers(study: FinishedStudy) -> Iterator[ReportTable]:
    if not len(done := searches(study)):
        return
    caption = (
        f"The optimisers and feature sets by {scheme_name(study.scheme)}, as mean ± SD over "
        "repeats."
    )
    frame = scores_with_paper(study, study.scheme, rivals(study), METRICS)
    yield ReportTable("optimizers", "detail", caption, frame)

    columns = ["evaluations", "seconds", "early_fitness", "fitness"]
    means = where(done, protocol=HONEST).groupby("method", sort=False)[columns].mean()
    yield _against_grid(study, means)
    yield _search_times(study, means)


def _against_grid(study: FinishedStudy, means: pd.DataFrame) -> ReportTable:
    tests = gains_over_grid(study).reindex(means.index)
    frame = pd.DataFrame(
        {
            f"fitness after {EARLY_EVALUATIONS}": means["early_fitness"],
            "final fitness": means["fitness"],
            "held-out accuracy": [study.estimate(ACCURACY, name).mean for name in means.index],
            "gain over the grid": tests["difference"],
            "gain over the grid low": tests["ci_low"],
            "gain over the grid high": tests["ci_high"],
            "corrected p": tests["p_corrected"],
        }
    )
    caption = (
        "Does any optimiser beat the grid? Fitness is the best accuracy found in the search, which "
        f"flatters it; the default grid makes {EARLY_EVALUATIONS} evaluations. The gain is on "
        "held-out patients, leak-free, with a corrected 95% confidence interval."
    )
    return ReportTable("optimizers_against_grid", "evidence", caption, frame.reset_index())


def _search_times(study: FinishedStudy, means: pd.DataFrame) -> ReportTable:
    frame = means[["evaluations"]].copy()
    frame["relative time"] = means["seconds"] / means["seconds"].min()
    if printed := printed_rows(study, "search_times", "method"):
        frame["paper"] = [
            printed[name,]["relative time"] if (name,) in printed else None for name in frame.index
        ]
    caption = (
        "The fitness evaluations of a search, and its processor time relative to the quickest. A "
        "point that is tried twice is scored once. Times vary from run to run."
    )
    return ReportTable("search_times", "detail", caption, frame.reset_index(), digits=2)


MAKERS = [subset_sizes, repeats, optimizers]
