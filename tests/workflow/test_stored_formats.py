"""Stored configs and models of every format still work. The fixtures are never regenerated."""

import json
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hemobench.config.load import load_config
from hemobench.jobs.cohorts import examine
from hemobench.models.trusted import trusted_types
from tests.support import ROOT
from tests.workflow import call

pytestmark = pytest.mark.xdist_group("stored_formats")

FIXTURES = ROOT / "tests" / "fixtures"
MODELS = sorted(FIXTURES.glob("format-*/**/*.skops"))
EXTRA_OPTIONS = {
    "pipelines/UserCode": ["--trust"],
    "pipelines/Pickled": ["--trust"],
    "cutoff/LR": ["--blank-ids", "above"],
}
RUN_COMMANDS = """
import json, sys
from hemobench.commands.main import main
for arguments in json.load(sys.stdin):
    main(arguments)
"""


def get_fixture_id(path):
    return path.relative_to(FIXTURES).with_suffix("").as_posix()


@pytest.fixture(scope="module")
def predictions(tmp_path_factory):
    """Run ``predict`` in one new process, since skops' trusted types depend on import order."""
    output_directory = tmp_path_factory.mktemp("predictions")
    paths = {model: output_directory / f"{index}.csv" for index, model in enumerate(MODELS)}
    commands = [
        [
            "predict",
            str(model),
            str(model.with_name("new-patients.csv")),
            "--out",
            str(path),
            *EXTRA_OPTIONS.get(f"{model.parent.name}/{model.stem}", []),
        ]
        for model, path in paths.items()
    ]
    return paths, call(sys.executable, "-c", RUN_COMMANDS, input=json.dumps(commands))


@pytest.mark.parametrize("model", MODELS, ids=get_fixture_id)
def test_frozen_model_reproduces_scores(predictions, model):
    paths, process = predictions
    assert paths[model].exists(), process.stderr
    actual = pd.read_csv(paths[model])
    if (scores_path := model.with_suffix(".scores.csv")).exists():
        expected = pd.read_csv(scores_path).drop(columns="note")
        pd.testing.assert_frame_equal(actual.drop(columns="note"), expected, rtol=0, atol=1e-6)
    else:
        scores = pd.read_csv(model.with_name("scores.csv"))
        expected = scores[scores["model"] == model.stem]
        assert actual["MRN"].tolist() == expected["MRN"].tolist()
        assert np.allclose(actual.iloc[:, -3], expected["score"], rtol=0, atol=1e-6)
        assert actual["predicted"].tolist() == expected["predicted"].tolist()


def test_frozen_models_load_without_warnings(predictions):
    assert "Warning" not in predictions[1].said


def test_fixtures_cover_every_trusted_type():
    stored_types = set()

    def record_type(node):
        stored_types.add(f"{node.get('__module__')}.{node.get('__class__')}")

    for model in MODELS:
        with zipfile.ZipFile(model) as archive:
            json.loads(archive.read("schema.json"), object_hook=record_type)
    assert {*trusted_types(), "hemobench.saved.contents.Pickled"} - stored_types == set()


@pytest.mark.parametrize("directory", ["format-1", "format-2"])
def test_frozen_config_passes_check(tmp_path, command, directory):
    for name in ("config.yaml", "patients.csv"):
        shutil.copy(FIXTURES / directory / name, tmp_path)
    assert "60 rows from 60 patients, 24 events" in command("check", tmp_path)


@pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("format-*/*/config.yaml")), ids=get_fixture_id
)
def test_frozen_config_builds_cohort(monkeypatch, path):
    monkeypatch.chdir(path.parent)
    (study,) = load_config(Path(path.name)).studies.values()
    table = pd.read_csv("patients.csv")
    if study.cohort.reshape:
        table = table.drop_duplicates(study.cohort.patient)
    is_included = ~table[study.cohort.outcome].isin(study.cohort.leave_out)
    assert len(examine(study).X) == is_included.sum()
