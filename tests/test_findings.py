"""Every figure that the README and the findings quote is the one in results/reference."""

import pandas as pd
import pytest

from hemobench.config.load import audited_papers
from hemobench.config.outcome import OVERALL
from hemobench.wording import joined
from tests.support import ROOT

BASELINES = ["GBDT", "SVM", "RF", "LR", "XGBoost"]
PROTOCOLS = ["published", "leak_free", "published_shuffled", "leak_free_shuffled"]


def table(study, name):
    return pd.read_csv(ROOT / "results" / "reference" / study / "tables" / f"{name}.csv")


def score(study, method, metric, protocol="leak_free", scheme=None):
    scheme = scheme or ("10-fold" if "severity" in study else "5-fold")
    summary = table(study, "summary").set_index(["protocol", "scheme", "method", "metric"])
    return summary.sort_index().loc[protocol, scheme, method, metric]


def quoted(*keys, **more):
    mean, _, low, high = score(*keys, **more)
    return f"{mean:.3f}" + (f" ({low:.3f} to {high:.3f})" if pd.notna(low) else "")


def row(*cells):
    numbers = [f"{cell:z.3f}" if isinstance(cell, float) else cell for cell in cells]
    texts = ["" if text == "nan" else text for text in numbers]
    return "| " + " | ".join(texts) + " |"


def headline():
    for name, study, method, metric, label in (
        ("Detection, G-mean", "detection", "KNE-k5", "g_mean", "G-mean"),
        ("Severity, accuracy", "severity", "RF-SMA-SVM", "accuracy", "accuracy"),
    ):
        paper = table(study, "headline")[label][0]
        yield row(name, paper, *(quoted(study, method, metric, each) for each in PROTOCOLS))


def claims(study):
    gains = table(study, "claim_evidence").dropna(subset="against")["claim"]
    for claim in (
        table(study, "claims").query("claim in @gains", local_dict={"gains": gains}).to_numpy()
    ):
        yield row(*claim)


def ladder(study):
    for step in table(study, "ladder").dropna(subset="leak added").itertuples(index=False):
        yield row(step[3], step.score, "" if pd.isna(step.added) else f"{step.added:+z.3f}")


def readings(study):
    """The range of each kind, and what the best leaves unexplained."""
    frame = table(study, "readings")
    for kind, scores in frame.groupby("protocol")["score"]:
        yield f"{len(scores)} {kind} readings give {scores.min():.3f} to {scores.max():.3f}"
    yield f"{frame['short of the paper by'].min():.3f} stays unexplained"


def every_paper():
    for study in ("detection", "severity", *audited_papers()):
        verdicts = table(study, "claims").set_index("claim")["verdict"]
        levels = table(study, "claim_evidence").query("against.isna()")
        for claim, _, _, paper, published, honest, low, high, *_ in levels.to_numpy():
            interval = f"{honest:.3f} ({low:.3f} to {high:.3f})"
            yield row(claim, paper, published, interval, verdicts[claim])


def truth():
    yield quoted("severity", "RF-SMA-SVM", "accuracy", scheme="external")


def optimisers():
    for name, early, final, held_out, gain, low, high, _ in (
        table("severity", "optimizers_against_grid").head(5).to_numpy()
    ):
        yield row(
            name,
            early,
            final,
            held_out,
            f"{gain:z.3f} ({low:.3f} to {high:.3f})" if pd.notna(gain) else "",
        )


def stability():
    honest = table("severity", "ranking_stability").query("protocol == 'leak_free'")
    folds, draws = honest["shared of the top 6"]
    six = {"Age", "LY%", "LY", "N/L", "NEU%", "P/L"}
    for study, where in (
        ("severity", "averaged over the draws"),
        ("severity_full", "on all 747 patients"),
    ):
        top = table(study, "ranking").query("protocol == 'leak_free' and rank <= 6")["feature"]
        yield f"{len(six & set(top))} {where}"
    yield f"share {folds:.1f} of their top six, and two draws only {draws:.1f}"


def best_readings():
    for study, metric, pattern in (("detection", "g_mean", "KN"), ("severity", "accuracy", "-SVM")):
        summary = table(study, "summary").query("protocol == 'leak_free' and metric == @metric")
        own = summary[
            summary["scheme"].str.endswith("fold") & summary["method"].str.contains(pattern)
        ]
        best = own.loc[own["mean"].idxmax(), "method"]
        yield f"`{best}`, at {quoted(study, best, metric)}"


def full_cohort():
    for method in ("RF-SMA-SVM", "LR"):
        yield row(
            method,
            *(quoted("severity_full", method, "auc", scheme=s) for s in ("10-fold", "external")),
        )


def recommended():
    for name, study, rival in (
        ("Einstein", "detection", "KNE-k5"),
        ("iCTCF", "severity_full", "RF-SMA-SVM"),
        ("San Raffaele", "san_raffaele", "KNE-k5"),
        ("iCTCF, draws of 51", "severity", "RF-SMA-SVM"),
    ):
        best = max(score(study, method, "auc")["mean"] for method in BASELINES)
        others = (
            score(study, "recommended", metric)["mean"]
            for metric in ("g_mean", "calibration_slope")
        )
        yield row(
            name,
            quoted(study, "recommended", "auc"),
            *others,
            best,
            f"{score(study, rival, 'auc')['mean']:.3f} (`{rival}`)",
        )


def other_outcomes():
    for method in ("recommended", "Cox", "Bilirubin"):
        yield row(method, *(quoted("pbc", method, metric) for metric in ("auc", "concordance")))
    grades = table("ictcf_grades", "summary").query(
        "protocol == 'leak_free' and method == 'recommended'"
    )
    is_overall = grades["question"] == OVERALL
    for line in grades[is_overall | (grades["metric"] == "auc")].itertuples():
        yield f"{line.mean:.3f} ({line.ci_low:.3f} to {line.ci_high:.3f})"


def example():
    gains = table("union", "added_value").query("metric == 'AUC'")
    for rival, _, _, _, gain, low, high, _ in gains.to_numpy():
        yield row(rival, quoted("union", rival, "auc"), f"{gain:z.3f} ({low:.3f} to {high:.3f})")
    yield from (quoted("union", method, "auc") for method in ("recommended", "panel", "bedside"))
    yield joined(table("union", "odds_ratios")["input"])


def recommended_in_brief():
    aucs = [
        score(study, "recommended", "auc")["mean"]
        for study in ("detection", "severity_full", "san_raffaele")
    ]
    yield "{:.2f} on Einstein, {:.2f} on iCTCF and {:.2f} on San Raffaele".format(*aucs)


@pytest.mark.parametrize(
    ("page", "lines"),
    [
        ("README.md", headline),
        ("README.md", recommended_in_brief),
        ("docs/example.md", example),
        *(
            ("docs/findings.md", lines)
            for lines in (
                headline,
                every_paper,
                truth,
                optimisers,
                stability,
                best_readings,
                full_cohort,
                recommended,
                other_outcomes,
            )
        ),
    ],
)
def test_quoted_figures(page, lines):
    text = (ROOT / page).read_text("utf-8")
    assert [line for line in lines() if line not in text] == []


@pytest.mark.parametrize("study", ["detection", "severity"])
def test_verdicts_and_the_gap(study):
    text = (ROOT / "docs" / "findings.md").read_text("utf-8")
    lines = [*claims(study), *ladder(f"{study}_gap"), *readings(f"{study}_gap")]
    assert [line for line in lines if line not in text] == []
