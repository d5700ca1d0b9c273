"""The manual's audit, through the command, and the audits that hemobench comes with."""

import re
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
import yaml

from hemobench.config.load import audited_papers, load_config, parse_config
from hemobench.data.cohorts.simulated import simulate
from hemobench.jobs.cohorts import examine
from hemobench.own_code import resolve
from tests.support import ROOT
from tests.workflow import hemobench, planned

pytestmark = pytest.mark.xdist_group("auditing")

MANUAL = (ROOT / "docs" / "auditing.md").read_text("utf-8")


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    """The manual's config and its file of steps, with a sound pipeline beside the paper's."""
    folder = tmp_path_factory.mktemp("audit")
    frame = simulate(160, seed=4, prevalence=0.3).rename(columns={"Age": "age"})
    died = 1 * (frame.pop("Diagnosis") == "positive")
    days = np.random.default_rng(0).exponential(np.where(died, 20, 200)).round()
    frame.assign(time=days, DEATH_EVENT=died).to_csv(folder / "heart.csv", index=False)
    (folder / "steps.py").write_text(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1])

    config = yaml.safe_load(re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1])
    study = config["studies"]["trees"]
    trees = study["pipelines"]["Trees"]
    trees["steps"] |= {"fill": "steps.py:ClassMeans", "old": {"use": "steps.py:DropOld", "age": 85}}
    trees["classifier"]["n_estimators"] = 20
    nearest = "sklearn.neighbors:KNeighborsClassifier"
    study["pipelines"]["Two tests"] = {"features": ["WBC", "Platelets"], "classifier": nearest}
    study["pipelines"]["Ratio"] = {"score": "Neutrophils / Lymphocytes"}
    study |= {"repeats": 4, "save": ["Two tests", "Ratio"]}
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    said = hemobench("run", folder, "--cores", "2", "--", "publish").said
    return folder, folder / "results" / "trees", said


def test_the_verdict_and_each_leak_are_reported(audit):
    _, results, said = audit
    assert "Extra trees reach an accuracy of 93%: contradicted" in said
    claims = pd.read_csv(results / "tables" / "claims.csv")
    assert list(claims) == ["claim", "paper", "published", "leak_free", "verdict"]
    rungs = pd.read_csv(results / "tables" / "ladder.csv").dropna(subset="added")
    assert rungs["leak added"].str.split().str[0].tolist() == [
        "‘fill’",
        "‘smote’",
        "‘old’",
        "'time'",
    ]
    assert rungs["added"].sum() == pytest.approx(claims["published"][0] - claims["leak_free"][0])


def test_a_model_with_the_users_code_opens_only_on_trust_and_needs_no_other_file(audit, tmp_path):
    folder, results, _ = audit
    shutil.copy(results / "models" / "Trees.skops", tmp_path)
    pd.read_csv(folder / "heart.csv").drop(columns="time").to_csv(tmp_path / "new.csv", index=False)
    words = ("predict", "Trees.skops", "new.csv", "--out", "scores.csv")
    refused = hemobench(*words, cwd=tmp_path, check=False)
    assert refused.returncode and "steps.py" in refused.said and "--trust" in refused.said
    hemobench(*words, "--trust", cwd=tmp_path)
    assert pd.read_csv(tmp_path / "scores.csv")["probability"].between(0, 1).all()
    saved = pd.read_csv(results / "tables" / "saved_models.csv")
    assert saved["holds training rows"].tolist() == ["yes", "yes", "no"]


def test_a_model_asks_only_for_the_columns_that_it_uses(audit, tmp_path):
    (tmp_path / "new.csv").write_text("Lymphocytes,Neutrophils\n2,3\n1,6\n")
    model = audit[1] / "models" / "Ratio.skops"
    hemobench("predict", model, "new.csv", "--out", "scores.csv", cwd=tmp_path)
    assert pd.read_csv(tmp_path / "scores.csv")["predicted"].tolist() == [0, 1]


def test_the_archive_has_the_codes_checksum_and_a_config_that_opens(audit):
    with zipfile.ZipFile(audit[0] / "results" / "hemobench-results.zip") as archive:
        assert '"steps.py"' in archive.read("inputs.json").decode()
        study = parse_config(yaml.safe_load(archive.read("config.yaml"))).studies["trees"]
    assert study.pipelines == load_config(audit[0] / "config.yaml").studies["trees"].pipelines


def test_editing_the_users_file_reruns_what_depends_on_it(audit, tmp_path):
    folder = shutil.copytree(audit[0], tmp_path / "copy", symlinks=True)
    words = ("--configfile", "config.yaml")
    assert not planned(folder, *words)
    everything = planned(folder, *words, "--forceall")
    (folder / "steps.py").write_text((folder / "steps.py").read_text().replace('"mean"', "oops"))
    again = planned(folder, *words)
    assert 0 < again["build_pool"] < everything["build_pool"]
    assert not again["filter"]

    failed = hemobench("run", folder, check=False)
    assert "at steps.py, line 7. NameError" in failed.said
    assert "Traceback" not in failed.said
    assert (folder / "results" / "trees" / "report.html").exists()


def test_init_writes_an_audit_that_check_accepts(tmp_path):
    pd.concat([simulate(80, seed=0)] * 2).to_csv(tmp_path / "t.csv", index=False)
    outcome = ("--outcome", "Diagnosis", "--positive", "positive")
    hemobench("init", "t.csv", *outcome, "--audit", cwd=tmp_path)
    assert "t: 160 rows from 80 patients" in hemobench("check", ".", cwd=tmp_path).said
    assert load_config(tmp_path / "config.yaml").studies["t"].protocols["published"].ignore_patients


def test_the_audits_are_a_target_outside_the_default(tmp_path):
    assert planned(tmp_path, "audits")["write_report"] == len(audited_papers()) == 6
    assert not planned(tmp_path)["pipeline_step"]


@pytest.mark.parametrize(
    ("paper", "rows", "events"),
    [
        ("hasan_2020", 768, 268),
        ("chicco_2020", 299, 96),
        ("chicco_2021", 615, 75),
        ("patricio_2018", 116, 64),
    ],
)
def test_each_audit_reads_its_table_and_fits(real_data, paper, rows, events):
    study = load_config(ROOT / "config" / "config.yaml").studies[paper]
    study.audited.check_claims(list(study.methods))
    cohort = examine(study, [real_data / study.cohort.source.path])
    assert (len(cohort.y), cohort.y.sum()) == (rows, events)


def test_hasans_fences_leave_the_636_rows_that_the_authors_had(real_data):
    table = pd.read_csv(real_data / "clinical" / "pima.csv")
    fences = resolve(f"{ROOT}/resources/papers/hasan_2020/steps.py:InsideFences")()
    assert len(fences.fit_resample(table.iloc[:, :-1], table["Outcome"].to_numpy())[0]) == 636
