"""Both papers' studies on the real data, shortened to one or two repeats and small searches."""

import pandas as pd
import pytest
import yaml

from hemobench.evaluation.papers import AuditedPaper
from tests.support import BRIEF, ROOT, paper_study
from tests.workflow import hemobench, snakemake

pytestmark = pytest.mark.xdist_group("papers")


@pytest.fixture(scope="module")
def results(real_data, tmp_path_factory):
    studies = yaml.safe_load((ROOT / "config" / "config.yaml").read_bytes())["studies"]
    detection, severity = studies["detection"], studies["severity"]
    detection["repeats"] = 1
    detection["protocols"] = {
        name: each and each | {"repeats": 1} for name, each in detection["protocols"].items()
    }
    detection["families"]["hmcbcg"] |= {"copies": 2, "tuning": {"agents": 10, "iterations": 5}}
    severity |= {"repeats": 2, "protocols": {"published": None, "leak_free": None}}
    severity["steps"] |= {"select": {"trees": 100, "tuning": BRIEF}}
    severity["families"] = {"rf_svm": severity["families"]["rf_svm"] | {"tuning": BRIEF}}

    folder = tmp_path_factory.mktemp("papers")
    shortened = {"studies": {"detection": detection, "severity": severity}}
    (folder / "short.yaml").write_text(yaml.safe_dump(shortened, sort_keys=False))
    snakemake(folder, "--configfile", "short.yaml", "--cores", "2")
    return folder / "results"


@pytest.mark.parametrize("study", ["detection", "severity"])
def test_every_table_figure_and_claim_of_the_paper_is_answered(results, study):
    paper = AuditedPaper.of(paper_study(study))
    for kind in ("Table", "Figure"):
        folder = results / study / f"{kind.lower()}s"
        lines = (folder / "captions.txt").read_text("utf-8").splitlines()
        captions = dict(line.split(": ", 1) for line in lines)
        for name, label in (each for each in paper.labels.items() if kind in each[1]):
            assert captions[name].endswith(f"the paper's {label}.")
            assert len(list(folder.glob(f"{name}.*"))) == 2
    claims = pd.read_csv(results / study / "tables" / "claims.csv")
    assert list(claims) == ["claim", "paper", "published", "leak_free", "verdict"]
    assert len(claims) == len(paper.claims)
    assert claims.notna().all(axis=None)


@pytest.mark.parametrize(
    ("study", "table", "scheme"),
    [
        ("detection", "pools_70-30", "70-30"),
        ("detection", "comparison", "5-fold"),
        ("severity", "optimizers", "10-fold"),
    ],
)
def test_a_papers_table_has_its_values_and_those_of_our_predictions(results, study, table, scheme):
    shown = pd.read_csv(results / study / "tables" / f"{table}.csv").query("metric == 'accuracy'")
    shown = shown.set_index("method")
    rows = pd.read_csv(results / study / "predictions.csv.gz").query("scheme == @scheme")
    right = (
        (rows["outcome"] == rows["predicted"]).groupby([rows["protocol"], rows["method"]]).mean()
    )
    for protocol, column in (("leak_free", "leak_free"), ("published", "published (leaky)")):
        assert shown[column].tolist() == pytest.approx(right[protocol][shown.index].tolist())

    source = "comparison" if table == "comparison" else "performance"
    printed = (
        AuditedPaper.of(paper_study(study))
        .table(source)
        .query("metric == 'accuracy' and scheme == @scheme")
    )
    printed = printed.set_index("method")["mean"].reindex(shown.index)
    assert printed.count()
    assert shown["paper"].tolist() == pytest.approx(printed.tolist(), nan_ok=True)


def test_the_leak_shows_on_the_real_data(results):
    summary = pd.read_csv(results / "detection" / "tables" / "summary.csv")
    g_mean = summary.query("scheme == '5-fold' and method == 'KNE-k5' and metric == 'g_mean'")
    g_mean = g_mean.set_index("protocol")["mean"]
    assert g_mean["published"] > g_mean["leak_free"] + 0.1
    assert g_mean["published_shuffled"] > 0.8
    assert g_mean["leak_free"] > 0.65 > g_mean["leak_free_shuffled"]


def test_the_files_have_their_documented_columns(results):
    headers = {
        "predictions.csv.gz": "protocol scheme repeat fold method row outcome predicted score",
        "tables/summary.csv": "protocol scheme method metric mean sd ci_low ci_high",
        "tables/ranking.csv": "protocol feature importance rank selected_share",
        "tables/t_tests.csv": "protocol scheme metric method against difference ci_low ci_high t p "
        "t_corrected p_corrected p_holm t_nadeau_bengio p_nadeau_bengio",
    }
    for name, header in headers.items():
        assert list(pd.read_csv(results / "severity" / name)) == header.split()


def test_only_leaky_protocols_test_on_synthetic_rows(results):
    predictions = pd.read_csv(results / "detection" / "predictions.csv.gz")
    synthetic = predictions["row"].isna().groupby(predictions["protocol"]).any()
    assert set(synthetic.index[synthetic]) == {"published", "published_shuffled"}
    real = predictions.query("protocol == 'leak_free'").merge(
        pd.read_csv(results / "detection" / "cohort.csv"), on="row"
    )
    assert real["outcome_x"].equals(real["outcome_y"])
    votes = real[real["method"].str.contains("KN")]
    assert votes["predicted"].astype(bool).equals(votes["score"] > 0.5)


def test_the_worked_example_runs_as_the_manual_gives_it(real_data, tmp_path):
    manual = (ROOT / "docs" / "example.md").read_text("utf-8")
    fit, validate = manual.split("```")[1].replace("\\\n", "").strip().splitlines()[1:]
    snakemake(tmp_path, *fit.replace("config/", f"{ROOT}/config/").split()[1:])
    hemobench(*validate.split()[1:], cwd=tmp_path)
    summary = pd.read_csv(
        tmp_path / "results/liyuan/bedside/tables/summary.csv", index_col="metric"
    )
    keys = ["auc", "observed_over_expected", "calibration_slope"]
    cells = [
        "{mean:.2f} ({ci_low:.2f} to {ci_high:.2f})".format(**summary.loc[key]) for key in keys
    ]
    assert " | ".join(cells) in manual
