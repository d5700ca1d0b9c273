"""The manual's examples run, its links lead somewhere, and its figures are the reference's."""

import os
import re
import shutil
import sys

import pandas as pd
import pytest

from hemobench import read_table
from hemobench.data.cohorts.simulated import simulate
from tests.support import ROOT
from tests.workflow import call

PAGES = [ROOT / "README.md", ROOT / "config" / "README.md", *sorted(ROOT.glob("docs/*.md"))]

STUDY_WITH_ADDITIONS = """
from hemobench.data.cohort import build_cohort
from hemobench.data.loading import load_tables
from tests.support import BRIEF, InMemory, study_of

svms = {"optimizers": ["random"], "top": 0, "all_features": False, "tuning": BRIEF}
lda = {"classifiers": ["LDA"], "chain": ["undersample", "impute"]}
study = study_of(
    cohort={"source": "breast", "outcome": "target", "positive": 0},
    families={"rf_svm": svms, "baselines": lda, "grid": None},
)
cohort = build_cohort(load_tables(study.cohort, []), study.cohort)
auc = InMemory(study, cohort).summary()["mean"]["leak_free", "auc"]
print(*auc.index[auc > 0.9])
"""


def python_blocks(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("labels", [["negative", "positive"], [0, 1]])
def test_python_example_excludes_outcome_from_predictors(tmp_path, monkeypatch, labels):
    monkeypatch.chdir(tmp_path)
    frame = simulate(200, seed=0)
    frame["Diagnosis"] = frame["Diagnosis"].map({"negative": labels[0], "positive": labels[1]})
    frame.assign(Diagnosis=frame["Diagnosis"][2:]).to_csv("patients.csv", index=False)
    names = {}
    exec(python_blocks("docs/own-table.md")[0], names)
    assert "Diagnosis" not in names["X"]
    assert len(names["y"]) == 198
    assert 0.7 < names["auc"] < 0.95


def test_saved_model_example_reproduces_frozen_scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fixtures = ROOT / "tests" / "fixtures" / "format-2" / "binary"
    (model_directory := tmp_path / "study/results/patients/models").mkdir(parents=True)
    shutil.copy(fixtures / "bedside.skops", model_directory)
    shutil.copy(fixtures / "new-patients.csv", "new.csv")
    names = {"read_table": read_table}
    exec(python_blocks("docs/own-table.md")[1], names)
    expected = pd.read_csv(fixtures / "bedside.scores.csv")["probability"]
    assert names["risks"] == pytest.approx(expected.to_numpy())


def test_each_addition_works_as_the_manual_gives_it(tmp_path):
    library = shutil.copytree(ROOT / "workflow" / "hemobench", tmp_path / "workflow" / "hemobench")
    for block in python_blocks("docs/contributing.md"):
        file = library / block.split()[1]
        file.parent.mkdir(exist_ok=True)
        file.write_text(block)
    registry = (library / "registry.py").read_text()
    page = (ROOT / "docs" / "contributing.md").read_text("utf-8")
    for name, line in re.findall(r"Under `(\w+)`, add `(.*?)`", page):
        registry = registry.replace(f"\n{name} = {{\n", f"\n{name} = {{\n    {line}\n")
    (library / "registry.py").write_text(registry)
    environment = os.environ | {"PYTHONPATH": str(library.parent)}
    done = call(sys.executable, "-c", STUDY_WITH_ADDITIONS, cwd=ROOT, env=environment)
    assert done.stdout.split() == ["Coarse-SVM", "LDA", "RF-Random-SVM"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [text.lower().replace(" ", "-") for text in headings]
