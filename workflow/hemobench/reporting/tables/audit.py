"""What survives: the protocols side by side, and the verdicts."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hemobench.config.protocol import AS_PUBLISHED, EXTERNAL, HONEST
from hemobench.evaluation.claims import Evidence, Judged
from hemobench.evaluation.metrics import (
    ACCURACY,
    AUC,
    G_MEAN,
    SENSITIVITY,
    SPECIFICITY,
)
from hemobench.reporting.display import ReportTable, with_interval, with_sd
from hemobench.reporting.labels import (
    THE_PAPER,
    commoner_outcome,
    external_caveat,
    in_text,
    names_for_readers,
    protocol_label,
    scheme_name,
)
from hemobench.reporting.study import FinishedStudy
from hemobench.wording import capitalised

SHOWN = ["paper", AS_PUBLISHED, HONEST, f"{HONEST} low", f"{HONEST} high"]


def headline(study: FinishedStudy) -> Iterator[ReportTable]:
    usual = [AUC, SENSITIVITY, SPECIFICITY, G_MEAN, ACCURACY]
    metrics = list(
        dict.fromkeys([*(study.paper.tabulated if study.paper else usual), ACCURACY, AUC])
    )
    rows: list[dict[str, Any]] = []
    if study.paper:
        values = {metric.name: study.printed(metric) for metric in metrics}
        rows.append({"source": THE_PAPER, **values})
    for protocol in study.protocols():
        row = {"source": protocol_label(study, protocol)}
        for metric in metrics:
            row |= with_interval(metric.name, study.estimate(metric, protocol=protocol))
        rows.append(row)
    rows.append({"source": commoner_outcome(study), ACCURACY.name: study.chance(ACCURACY)})
    how = [study.config.protocols[name] for name in study.protocols()]
    caption = f"{in_text(study)} by {scheme_name(study.scheme)}, with 95% confidence intervals."
    if any(each.leaky for each in how):
        caption += " A leaky row does not estimate performance in new patients."
    if any(each.shuffle for each in how):
        caption += (
            " With shuffled outcomes there is nothing to find, so an unbiased AUC is near 0.5."
        )
    yield ReportTable("headline", "verdict", caption, pd.DataFrame(rows))


def verdict_in_words(study: FinishedStudy, judged: Judged) -> str:
    if judged.reason:
        return f"{judged.verdict}: {judged.reason}"
    return f"{judged.verdict} {study.paper.setting if study.paper else ''}".strip()


def _evidence_frame(claims: list[Judged]) -> pd.DataFrame:
    rows = [(judged.claim.claim, *each) for judged in claims for each in judged.evidence]
    frame = pd.DataFrame(rows, columns=["claim", *Evidence._fields])
    return frame.rename(columns={"low": f"{HONEST} low", "high": f"{HONEST} high"})


def _claim_line(study: FinishedStudy, judged: Judged) -> dict[str, Any]:
    """Of several gains, the weakest is shown, since it decides the verdict."""
    line: dict[str, Any] = {"claim": judged.claim.claim, "metric": ""}
    if judged.evidence:
        shown = min(judged.evidence, key=lambda each: each.high - np.nan_to_num(each.paper) / 2)
        line["metric"] = judged.metric.name
        if shown.against:
            among = f" (the weakest of {count})" if (count := len(judged.evidence)) > 1 else ""
            line["metric"] = f"gain in {line['metric']} over {in_text(study, shown.against)}{among}"
        line |= _evidence_frame([replace(judged, evidence=[shown])])[SHOWN].iloc[0].to_dict()
    return line | {"verdict": verdict_in_words(study, judged)}


def _claims_for_programs(study: FinishedStudy) -> pd.DataFrame:
    """Several gains are given by their mean."""
    figures = ["paper", AS_PUBLISHED, HONEST]
    rows = [
        (each.claim.claim, *_evidence_frame([each])[figures].mean(), verdict_in_words(study, each))
        for each in study.tested.claims
    ]
    return pd.DataFrame(rows, columns=["claim", *figures, "verdict"])


def verdicts(study: FinishedStudy) -> ReportTable:
    """For the top of the report, where it has no number."""
    lines = [_claim_line(study, each) for each in study.tested.claims]
    frame = pd.DataFrame(lines, columns=["claim", "verdict", "metric", *SHOWN])
    frame = frame.assign(**{name: frame[name].map(capitalised) for name in ("verdict", "metric")})
    frame = frame.rename(columns={"metric": "measure"}).dropna(axis=1, how="all")
    return ReportTable("verdicts", None, "", frame, names=names_for_readers(study))


def claims(study: FinishedStudy) -> Iterator[ReportTable]:
    if not (judged := study.tested.claims):
        return
    caption = "The verdict on each of the paper's claims. Several gains are given by their mean."
    yield ReportTable("claims", None, caption, _claims_for_programs(study))
    is_labelled = AS_PUBLISHED in study.config.protocols
    labelled = {AS_PUBLISHED: protocol_label(study, AS_PUBLISHED)} if is_labelled else {}
    if len(evidence := _evidence_frame(judged)):
        caption = "What each verdict rests on, with 95% confidence intervals."
        if any(not each.claim.is_level for each in judged):
            caption += (
                " A row with a rival gives the gain over it, and its interval is widened by "
                "Bonferroni's rule within the claim."
            )
        stored = evidence.rename(columns=labelled)
        shown = stored.replace({"against": {"": None}}).dropna(axis=1, how="all")
        yield ReportTable("claim_evidence", "evidence", caption, shown, for_programs=stored)


def truth(study: FinishedStudy) -> Iterator[ReportTable]:
    if not study.has_truth:
        return
    rows = []
    for method in study.methods(EXTERNAL):
        row = {"method": method}
        for protocol in reversed(study.protocols_by_split()):
            row |= with_sd(
                protocol_label(study, protocol), study.estimate(study.main_metric, method, protocol)
            )
        rows.append(
            row | with_sd("the truth", study.estimate(study.main_metric, method, scheme=EXTERNAL))
        )
    caption = (
        f"Each protocol's estimate of {study.main_metric.name}, and the truth, as mean ± SD over "
        f"draws. {external_caveat(study)}"
    )
    yield ReportTable("truth", "evidence", caption, pd.DataFrame(rows))
