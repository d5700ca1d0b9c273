"""The commands that need no run, and their refusals."""

import sys

import pandas as pd
import pytest

from hemobench.commands.main import main
from hemobench.config.load import load_config
from hemobench.data.cohorts.simulated import simulate
from tests.support import ROOT
from tests.workflow import call, hemobench

INIT = ["init", "blood.csv", "--outcome", "Diagnosis", "--positive", "positive", "--dir", "mine"]


@pytest.fixture(autouse=True)
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = simulate(80, seed=0).rename(columns={"MCV": "MCV, fL", "RBC": "on"})
    frame.insert(0, "record", range(80))
    frame.to_csv("blood.csv", index=False)
    return frame


def study(tmp_path):
    return load_config(tmp_path / "mine" / "config.yaml").studies["blood"]


def test_init_writes_honest_defaults_and_its_reasons(tmp_path):
    assert main(INIT) == 0
    written = study(tmp_path)
    assert list(written.families.chosen()) == ["recommended", "bedside", "baselines"]
    assert written.families.baselines.tune_threshold
    assert list(written.protocols) == ["leak_free", "leak_free_shuffled"]
    assert (written.schemes, written.repeats, len(written.cohort.columns)) == (["5-fold"], 5, 13)
    assert written.cohort.columns["on"].role == "feature"
    text = (tmp_path / "mine" / "config.yaml").read_text()
    assert "        record: {role: id, reason: looks like an id or a row number}\n" in text


def test_init_adds_families_and_excludes_names_with_commas(tmp_path):
    assert main([*INIT, "--methods", "rf_svm,hmcbcg", "--exclude", "Age,MCV, fL, Sex"]) == 0
    assert len(study(tmp_path).families.chosen()) == 5
    assert study(tmp_path).cohort.exclude == ["Age", "MCV, fL", "Sex"]


def test_init_never_overwrites(tmp_path, capsys):
    main(INIT)
    (tmp_path / "mine" / "config.yaml").write_text("my edits")
    assert main(INIT) == 1
    assert "exists already" in capsys.readouterr().err
    assert (tmp_path / "mine" / "config.yaml").read_text() == "my edits"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([*INIT[:3], "Diagnose", *INIT[4:]], "Did you mean 'Diagnosis'"),
        ([*INIT[:5], "yes", *INIT[6:]], "It has 'negative' (64), 'positive' (16)"),
        (["init", "absent.csv", *INIT[2:]], "no file 'absent.csv'"),
        ([*INIT, "--methods", "svm"], "Did you mean 'rf_svm'"),
        ([*INIT, "--name", "split"], "can't be called"),
        (["check", "mine"], "hemobench init"),
        (["predict", "blood.csv", "blood.csv", "--out", "mine/out.csv"], "not a model"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(tmp_path, capsys, words, cause):
    assert main(words) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "mine").exists()


@pytest.mark.parametrize("command", ["check", "run"])
def test_a_third_outcome_stops_check_and_run(frame, command):
    frame.loc[0, "Diagnosis"] = "pending"
    frame.to_csv("blood.csv", index=False)
    assert main(INIT) == 0
    refused = hemobench(command, "mine", check=False)
    assert refused.returncode == 1
    assert refused.stderr.strip().startswith("Error: ")
    assert "'pending' (1)" in refused.stderr


def test_a_failed_job_gives_its_cause_and_its_log(tmp_path):
    main(INIT)
    hemobench("run", "mine", "--cores", "1", "--", "--until", "filter")
    (tmp_path / "mine/results/blood/stages/cohort.pkl.zst").write_bytes(b"damaged")
    without_filter = ("results/blood/rows.csv", "--allowed-rules", "label_rows")
    failed = hemobench("run", "mine", "--cores", "1", "--", *without_filter, check=False)
    assert failed.returncode == 1
    assert "failed. ZstdError" in failed.said
    assert (tmp_path / failed.said.strip().rpartition("The log: ")[2]).is_file()
    assert "Traceback" not in failed.said


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["--cores", "two"], "cores"), (["--", "--forcerum"], "--forcerum"), (["--", "none"], "none")],
)
def test_an_option_that_snakemake_refuses_is_one_message(words, cause):
    main(INIT)
    refused = hemobench("run", "mine", *words, check=False)
    assert (refused.returncode, refused.stderr[:7]) == (1, "Error: ")
    assert cause in refused.stderr
    assert len(refused.stderr.splitlines()) <= 6


def test_jobs_run_in_the_folder_that_snakemake_is_given(tmp_path):
    main(INIT)
    hemobench("run", "mine", "--", "--until", "filter", "--directory", tmp_path / "other")
    assert len(pd.read_csv("other/results/blood/cohort.csv")) == 80
    assert not (tmp_path / "mine" / "results").exists()


def test_help_imports_no_heavy_library():
    said = call(sys.executable, "-X", "importtime", "-c", "import hemobench.commands.main").said
    assert "argparse" in said
    assert not [name for name in ("numpy", "pandas", "pydantic", "snakemake") if name in said]


def edit_config(tmp_path, old, new):
    path = tmp_path / "mine" / "config.yaml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_check_leads_with_a_doubt_until_it_is_settled(frame, tmp_path, capsys):
    frame.loc[:3, "WBC"] = 999
    frame.to_csv("blood.csv", index=False)
    main(INIT)
    capsys.readouterr()
    main(["check", "mine"])
    assert capsys.readouterr().out.splitlines()[:4] == [
        "blood: 80 rows from 80 patients, 16 events",
        "",
        "To decide",
        "  'WBC': '999' taken as missing.",
    ]
    edit_config(tmp_path, """, missing: [999], doubt: "'999' taken as missing\"""", "")
    main(["check", "mine"])
    assert "taken as missing" not in capsys.readouterr().out
    assert pd.read_csv("mine/results/blood/cohort.csv")["WBC"].max() == 999


def test_a_column_whose_line_is_deleted_is_not_used(tmp_path):
    main(INIT)
    edit_config(tmp_path, "        CRP: {role: feature, type: number}\n", "")
    main(["check", "mine"])
    assert "CRP" not in pd.read_csv("mine/results/blood/cohort.csv")


def test_a_config_with_no_dictionary_is_offered_the_one_that_it_got(frame, tmp_path):
    frame.assign(WBC=frame["WBC"].mask(frame.index < 4, -99)).to_csv("blood.csv", index=False)
    config, results = tmp_path / "config.yaml", tmp_path / "results" / "old"
    cohort = (
        "    cohort:\n      file: blood.csv\n      outcome: Diagnosis\n      positive: positive\n"
    )
    config.write_text("format: 1\nstudies:\n  old:\n" + cohort)
    assert main(["check", "."]) == 0
    guessed = (results / "cohort.csv").read_text()
    config.write_text(config.read_text() + (results / "dictionary.yaml").read_text())
    assert main(["check", "."]) == 0
    assert (results / "cohort.csv").read_text() == guessed
    assert "-99" not in guessed


def test_predict_replaces_only_its_own_output(tmp_path, capsys):
    frozen = ROOT / "tests" / "fixtures" / "format-1"
    words = ["predict", str(frozen / "LR.skops"), str(frozen / "new-patients.csv"), "--out"]
    assert [main([*words, "scores.csv"]) for _ in range(2)] == [0, 0]
    pd.read_csv("scores.csv").assign(seen="yes").to_csv("annotated.csv", index=False)
    (tmp_path / "thesis.docx").write_bytes(b"PK\x03\x04\xff\xfe")
    for name in ("blood.csv", "annotated.csv", "thesis.docx"):
        before = (tmp_path / name).read_bytes()
        assert main([*words, name]) == 1
        assert "would overwrite" in capsys.readouterr().err
        assert (tmp_path / name).read_bytes() == before
