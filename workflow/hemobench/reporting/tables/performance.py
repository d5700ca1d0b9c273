"""How well the methods do on held-out patients."""

from collections.abc import Iterator

import pandas as pd

from hemobench.config.protocol import HONEST
from hemobench.evaluation.comparisons import TESTED
from hemobench.evaluation.curves import share_positive
from hemobench.evaluation.metrics import (
    ACCURACY,
    AUC,
    BRIER,
    CALIBRATION_INTERCEPT,
    CALIBRATION_SLOPE,
    CONCORDANCE,
    G_MEAN,
    NPV,
    NPV_AT_PREVALENCE,
    PPV,
    PPV_AT_PREVALENCE,
    SENSITIVITY,
    SPECIFICITY,
    Metric,
    net_benefit_at,
)
from hemobench.evaluation.performance import Performance, by_median
from hemobench.evaluation.study import summary_table
from hemobench.evaluation.subgroups import SMALLEST_SUBGROUP
from hemobench.reporting.display import ReportTable, with_interval
from hemobench.reporting.labels import (
    describe_complete_cases,
    in_text,
    name_on,
    tested_on,
)
from hemobench.reporting.study import FinishedStudy, where


def _intervals(
    study: FinishedStudy, scheme: str, methods: list[str], metrics: list[Metric]
) -> pd.DataFrame:
    rows = []
    for method in methods:
        row = {"method": method}
        for metric in metrics:
            row |= with_interval(metric.name, study.estimate(metric, method, scheme=scheme))
        rows.append(row)
    return pd.DataFrame(rows)


def headline_tests(study: FinishedStudy) -> pd.DataFrame:
    return where(study.tested.t_tests, protocol=HONEST, scheme=study.scheme, method=study.headline)


def all_methods(study: FinishedStudy) -> Iterator[ReportTable]:
    of_times = [CONCORDANCE] if study.cohort.outcome.horizon else []
    metrics = [AUC, *of_times, G_MEAN, SENSITIVITY, SPECIFICITY, ACCURACY]
    for scheme in study.schemes_in_full:
        setting = tested_on(study, scheme) + describe_complete_cases(study, scheme)
        caption = f"Every method at its own threshold, with 95% confidence intervals, {setting}"
        frame = _intervals(study, scheme, study.methods(scheme), metrics)
        yield ReportTable(name_on(scheme, "performance"), "evidence", caption, frame)

    if len(tests := headline_tests(study)):
        metric = study.main_metric if study.paper and study.main_metric.key in TESTED else AUC
        names = {"ci_low": "difference low", "ci_high": "difference high"}
        frame = where(tests, metric=metric.key).rename(columns=names)
        plain = "The plain p is over the few repeats, and ignores that they share patients. "
        has_plain = bool(frame["p"].notna().any())
        caption = (
            f"The gain of {in_text(study)} in {metric.name} over each other method. "
            f"{plain * has_plain}The "
            "corrected p is over patients, and agrees with the intervals and the verdicts. Holm's "
            "also allows for the number of tests, and is for a comparison picked afterwards."
            f"{describe_complete_cases(study, study.scheme)}"
        )
        columns = ["against", "difference", *names.values(), "p", "p_corrected", "p_holm"]
        shown = frame[[name for name in columns if has_plain or name != "p"]]
        yield ReportTable("headline_tests", "evidence", caption, shown, for_programs=frame[columns])


def agreement(study: FinishedStudy) -> Iterator[ReportTable]:
    outcome = study.cohort.outcome
    for scheme in study.schemes_in_full:
        rows = []
        for method, found in study.agreements(scheme).items():
            row = {"method": method}
            for metric, estimate in found.by_metric.items():
                row |= with_interval(metric.name, estimate)
            rows.append(row)
        caption = (
            f"Agreement with the true {outcome.kind}, with 95% confidence intervals, "
            f"{tested_on(study, scheme)}{describe_complete_cases(study, scheme)}"
        )
        if rows:
            yield ReportTable(name_on(scheme, "agreement"), "evidence", caption, pd.DataFrame(rows))


def clinical(study: FinishedStudy) -> Iterator[ReportTable]:
    named = [PPV_AT_PREVALENCE, NPV_AT_PREVALENCE] if study.config.prevalence else []
    for scheme in study.schemes_in_full:
        setting = tested_on(study, scheme) + describe_complete_cases(study, scheme)
        observed = share_positive(_get_fullest_performance(study, scheme).rows)
        also = f" and at a prevalence of {study.config.prevalence:.1%}" if named else ""
        caption = f"Predictive values at the observed prevalence of {observed:.1%}{also}, {setting}"
        frame = _intervals(study, scheme, study.methods(scheme), [PPV, NPV, *named])
        yield ReportTable(name_on(scheme, "predictive_values"), "clinical", caption, frame)
        if methods := study.risk_methods(scheme):
            caption = (
                f"The methods that give a probability, with 95% confidence intervals, {setting} A "
                "risk can be believed if its slope is near 1 and its intercept near 0. A lower "
                "Brier score is better."
            )
            metrics = [BRIER, CALIBRATION_SLOPE, CALIBRATION_INTERCEPT]
            frame = _intervals(study, scheme, methods, metrics)
            if by_median(CALIBRATION_SLOPE, study.performance(methods[0], scheme=scheme).design):
                caption += (
                    " The slope is the median over draws, since one flat model can rule a mean."
                )
                frame = frame.join(_slope_quartiles(study, scheme, methods))
            yield ReportTable(name_on(scheme, "probabilities"), "clinical", caption, frame)
        if methods := _list_net_benefit_methods(study, scheme):
            yield _net_benefit(study, scheme, methods)


def _get_fullest_performance(study: FinishedStudy, scheme: str) -> Performance:
    """Return that of a method that scored the most rows, since a formula may lack some."""
    performances = (study.performance(name, scheme=scheme) for name in study.methods(scheme))
    return max(performances, key=lambda performance: len(performance.rows))


def _list_net_benefit_methods(study: FinishedStudy, scheme: str) -> list[str]:
    performances = {name: study.performance(name, scheme=scheme) for name in study.methods(scheme)}
    return [name for name, each in performances.items() if each.has_net_benefit]


def _net_benefit(study: FinishedStudy, scheme: str, methods: list[str]) -> ReportTable:
    performance = _get_fullest_performance(study, scheme)
    metrics = list(map(net_benefit_at, performance.design.thresholds))
    frame = _intervals(study, scheme, methods, metrics)
    unaided = {metric.name: metric.chance(performance.mix) for metric in metrics}
    frame.loc[len(frame)] = {"method": "Acting on everyone or no one", **unaided}
    caption = (
        f"Net benefit at each risk at which one might act, with 95% confidence intervals, "
        f"{tested_on(study, scheme)} It is true positives per patient, less false positives at "
        f"the threshold's odds.{describe_complete_cases(study, scheme)}"
    )
    return ReportTable(name_on(scheme, "net_benefit"), "clinical", caption, frame)


def _slope_quartiles(study: FinishedStudy, scheme: str, methods: list[str]) -> pd.DataFrame:
    draws = (study.performance(method, scheme=scheme).by_repeat for method in methods)
    quartiles = [each[CALIBRATION_SLOPE.key].quantile([0.25, 0.75]).tolist() for each in draws]
    return pd.DataFrame(quartiles, columns=["slope's lower quartile", "slope's upper quartile"])


def importance_frame(study: FinishedStudy) -> pd.DataFrame:
    drops = study.importance.groupby("feature", sort=False)["auc_drop"]
    frame = pd.DataFrame({"AUC lost": drops.mean(), "AUC lost sd": drops.std()})
    return frame.sort_values("AUC lost", ascending=False, kind="stable").reset_index()


def headline_method(study: FinishedStudy) -> Iterator[ReportTable]:
    caption = (
        f"The AUC that {in_text(study)} loses when a predictor is permuted among held-out rows."
    )
    yield ReportTable("importance", None, caption, importance_frame(study))
    if len(frame := study.measured.subgroups):
        caption = (
            f"{in_text(study)} within subgroups, with 95% confidence intervals. A subgroup of "
            f"under {SMALLEST_SUBGROUP} patients gets no figures."
        )
        yield ReportTable("subgroups", "clinical", caption, frame)


def complete(study: FinishedStudy) -> Iterator[ReportTable]:
    leaky = ", ".join(
        name for name, protocol in study.config.all_protocols.items() if protocol.leaky
    )
    warning = f" These protocols are leaky: {leaky}." if leaky else ""
    caption = f"Every metric: the mean and SD over repeats, and a 95% confidence interval.{warning}"
    yield ReportTable("summary", None, caption, summary_table(study.measured.by_method))
    yield ReportTable(
        "t_tests", None, f"Every paired test, plain and corrected.{warning}", study.tested.t_tests
    )

    rows = [
        (*key, metric, repeats, splits)
        for key, one in study.measured.by_method.items()
        for metric, repeats in one.by_repeat.isna().sum().items()
        if (splits := one.by_split[metric].isna().sum() if metric in one.by_split else 0) or repeats
    ]
    frame = pd.DataFrame(
        rows, columns=["protocol", "scheme", "method", "metric", "repeats", "splits"]
    )
    caption = f"How often a metric was undefined, and so left out of its mean.{warning}"
    yield ReportTable("undefined", None, caption, frame)
