"""Our values under each protocol, with those that a paper printed."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from hemobench.evaluation.metrics import Metric
from hemobench.evaluation.performance import Estimate
from hemobench.reporting.display import with_sd
from hemobench.reporting.labels import protocol_label
from hemobench.reporting.study import FinishedStudy, where


def printed_rows(study: FinishedStudy, table: str, *keys: str) -> dict[tuple, dict[str, Any]]:
    """The rows of one of the paper's tables, by their keys."""
    frame = study.paper.table(table) if study.paper else None
    rows = [] if frame is None else frame.to_dict("records")
    return {tuple(row[key] for key in keys): row for row in rows}


def scores_with_paper(
    study: FinishedStudy,
    scheme: str,
    methods: list[str],
    metrics: list[Metric],
    table: str = "performance",
) -> pd.DataFrame:
    printed, rows = printed_rows(study, table, "scheme", "method", "metric"), []
    for metric in metrics:
        for method in methods:
            row = {"metric": metric.name, "method": method}
            if printed:
                line = printed.get((scheme, method, metric.key))
                row |= with_sd("paper", Estimate(line["mean"], line["sd"]) if line else Estimate())
            for protocol in study.protocols(scheme, method):
                estimate = study.estimate(metric, method, protocol, scheme)
                row |= with_sd(protocol_label(study, protocol), estimate)
            rows.append(row)
    return pd.DataFrame(rows)


def tests_with_paper(
    study: FinishedStudy, scheme: str, pairs: Iterable[tuple[str, str]], metrics: list[Metric]
) -> pd.DataFrame:
    """The t of each pair, with its p."""
    printed = printed_rows(study, "t_tests", "scheme", "method", "against", "metric")
    tests = where(study.tested.t_tests, scheme=scheme)
    ours = dict(list(tests.groupby(["method", "against", "metric"])))
    pairs, rows = list(pairs), []
    for metric in metrics:
        for method, against in (pair for pair in pairs if (*pair, metric.key) in ours):
            row = {"metric": metric.name, "method": method, "against": against}
            if line := printed.get((scheme, method, against, metric.key)):
                row |= {"paper": line["t"], "paper p": line["p"]}
            for test in ours[method, against, metric.key].itertuples():
                row |= _test_columns(study, test)
            rows.append(row)
    return pd.DataFrame(rows)


def _test_columns(study: FinishedStudy, test: Any) -> dict[str, Any]:
    """An honest protocol gets Nadeau and Bengio's corrected test as well."""
    protocol, label = (
        study.config.protocols.get(test.protocol),
        protocol_label(study, test.protocol),
    )
    if not protocol or protocol.change:
        return {}
    columns = {label: test.t, f"{label} p": test.p}
    if not (protocol.leaky or protocol.shuffle):
        columns[f"{label}, corrected"] = test.t_nadeau_bengio
        columns[f"{label}, corrected p"] = test.p_nadeau_bengio
    return columns
