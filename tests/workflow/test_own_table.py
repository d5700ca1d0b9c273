"""A researcher's path, from a wheel in a clean environment, with an awkward table and folder."""

import hashlib
import os
import re
import shutil
import sys
import zipfile
from types import SimpleNamespace

import pandas as pd
import pytest

from hemobench.data.cohorts.simulated import simulate
from tests.browser import browser
from tests.support import ROOT, needs
from tests.workflow import BIN, call

pytestmark = pytest.mark.xdist_group("own table")

HEADERS = {
    "WBC": "pO2 [mmHg]",
    "Neutrophils": "<b>",
    "Lymphocytes": "=A1",
    "Monocytes": "$x_1$",
    "Eosinophils": "白细胞",
    "MCV": "{MCV}\xa0, fL ",
}
SECRET = "ZX9"


def export(path, rows, seed):
    frame = simulate(rows, seed, prevalence=0.3).rename(columns=HEADERS)
    frame.insert(0, "Patient ID", [f"{SECRET}{seed}{row // 2:03}" for row in range(rows)])
    frame["Ferritin"] = frame["RBC"].where(frame["Diagnosis"] == "positive")
    frame = frame.astype({"RBC": object})
    frame.loc[5, "RBC"] = f"ask {SECRET}"
    path.write_text("Export of March\n" + frame.to_csv(index=False, sep=";", decimal=","), "utf-16")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Run the command from a wheel, in an environment that knows nothing of the checkout."""
    folder = tmp_path_factory.mktemp("installed")
    python = folder / "venv" / "bin" / "python"
    uv = shutil.which("uv", path=f"{BIN}{os.pathsep}{os.environ['PATH']}")
    needs(uv, "uv, which `make install` provides")
    # Offline, since `make install` has left every package in uv's cache.
    call(uv, "build", "--offline", "--wheel", "--out-dir", folder, ROOT)
    call(uv, "venv", "--python", sys.executable, folder / "venv")
    pins = ("--constraint", ROOT / "requirements.txt", "--compile-bytecode", "--offline")
    call(uv, "pip", "install", "--python", python, *pins, *folder.glob("*.whl"))
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    clean["PATH"] = os.defpath
    return lambda *words, **options: call(
        python.with_name("hemobench"), *words, cwd=folder, env=clean, **options
    )


@pytest.fixture(scope="module")
def run(installed, tmp_path_factory):
    home = tmp_path_factory.mktemp("home") / "blood tests"
    home.mkdir()
    file, second, folder = home / "mars 2024.csv", home / "april.csv", home / "ça va"
    export(file, 120, seed=1)
    export(second, 40, seed=2)
    original = file.read_bytes()
    options = ("--outcome", "Diagnosis", "--positive", "Positive", "--patient", "Patient ID")
    installed("init", file, *options, "--external", second, "--repeats", "1", "--dir", folder)
    with (folder / "config.yaml").open("a", encoding="utf-8") as config:
        config.write("    prevalence: 0.05\n    sensitivity: 0.9\n    subgroups: [Sex, '<b>']\n")
        config.write("    save: [LR]\n    panel: {always: [Age]}\n")
    checked, ran = installed("check", folder), installed("run", folder, "--cores", "2")
    assert file.read_bytes() == original
    study = folder / "results" / "mars_2024"
    page = (study / "report.html").read_text(encoding="utf-8")
    return SimpleNamespace(
        folder=folder, study=study, checked=checked, ran=ran, page=page, new=second
    )


def test_check_and_the_report_give_the_same_notes(run):
    assert "120 rows from 60 patients, 28 events" in run.checked.said
    for note in (
        "gaps tell the outcome",
        "row 6 (line 8)",
        "are of a patient with an earlier row",
    ):
        assert note in run.checked.said
        assert note in run.page
    assert run.page.index("gaps tell the outcome") < run.page.index('id="results"')


def test_run_shows_progress_and_ends_with_the_result(run):
    assert "100%" in run.ran.said
    assert "localrule" not in run.ran.said
    assert re.search(r"AUC \d\.\d+ \(95% CI", run.ran.stdout)
    assert str(run.study / "report.html") in run.ran.stdout.splitlines()[-2]


def test_the_study_that_init_writes_has_rivals_and_a_calculator_and_can_be_validated(
    run, installed
):
    added = pd.read_csv(run.study / "tables" / "added_value_external.csv")
    assert set(added["against"]) == {"Age and sex", "Best single test"}
    assert SECRET not in (run.study / "calculator.html").read_text(encoding="utf-8")

    out, model = run.folder / "april", run.study / "models" / "bedside.skops"
    outcome = ("--outcome", "Diagnosis", "--positive", "Positive")
    said = installed("validate", run.new, "--model", model, *outcome, "--dir", out).said
    assert "from 20 patients" in said
    page = (out / "report.html").read_text(encoding="utf-8")
    assert SECRET not in re.sub('base64,[^"]*', "", page)


def test_a_second_run_says_that_it_has_nothing_to_do(run, installed):
    assert "Nothing to do" in installed("run", run.folder).stdout


def test_patients_stay_in_one_fold_and_external_ones_out_of_all(run):
    rows = pd.read_csv(run.study / "predictions.csv.gz").merge(pd.read_csv(run.study / "rows.csv"))
    assert rows.groupby(["protocol", "repeat", "patient"])["fold"].nunique().max() == 1
    assert ((rows["scheme"] == "external") == (rows["site"] == "external")).all()
    assert "this is imprecise" in run.page


def test_awkward_headers_stay_text(run):
    assert "&lt;b&gt;" in run.page
    assert "<td><b>" not in run.page
    assert "'=A1" in pd.read_csv(run.study / "cohort.csv")
    assert r"\$x\_1\$" in (run.study / "tables" / "features.tex").read_text(encoding="utf-8")


@pytest.mark.parametrize("method", ["recommended", "LR"])
def test_predict_keeps_the_ids_and_the_order(run, installed, tmp_path, method):
    model = run.study / "models" / f"{method}.skops"
    installed("predict", model, run.new, "--out", tmp_path / "scores.csv")
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert scores["Patient ID"].tolist() == [f"{SECRET}2{row // 2:03}" for row in range(40)]
    assert scores["probability"].between(0, 1).all()
    assert (
        "would overwrite"
        in installed("predict", model, run.new, "--out", run.new, check=False).said
    )


def test_the_archive_is_repeatable_and_holds_no_row_or_path(run, installed):
    path, built = run.folder / "results" / "hemobench-results.zip", []
    for _ in range(2):
        installed("run", run.folder, "--", "publish", "--forcerun", "figures")
        built.append(path.read_bytes())
    assert built[0] == built[1]

    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert {"config.yaml", "versions.txt", "inputs.json", "CITATION.cff"} < members.keys()
    assert not [name for name in members if re.search(r"cohort|rows|predictions|skops|pkl", name)]
    with zipfile.ZipFile(run.study / "manuscript.docx") as word:
        in_word = b"".join(word.read(name) for name in word.namelist() if name.endswith(".xml"))
    assert (
        members[f"{run.study.name}/manuscript.docx"] == (run.study / "manuscript.docx").read_bytes()
    )
    texts = in_word + b"".join(
        data for name, data in members.items() if not name.endswith((".png", ".pdf", ".docx"))
    )
    texts = re.sub(rb"base64,[^\"]+", b"", texts).decode()
    assert not [
        word
        for word in (SECRET, "blood tests/", "../", str(run.folder.parent.parent))
        if word in texts
    ]
    sums = dict(line.split("  ")[::-1] for line in members.pop("SHA256SUMS").decode().splitlines())
    assert sums == {name: hashlib.sha256(data).hexdigest() for name, data in members.items()}


def test_no_patient_reaches_a_log(run):
    logs = list(run.folder.rglob("*.log"))
    assert len(logs) > 20
    assert not [log for log in logs if SECRET in log.read_text(encoding="utf-8")]


def test_the_report_renders_and_prints_offline(run, tmp_path):
    page = (run.study / "report.html").as_uri()
    browser(tmp_path, f"--print-to-pdf={tmp_path / 'report.pdf'}", page)
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "report.pdf").read_bytes())) > 5

    # A copy that may run a script measures the page as the browser laid it out.
    probe = """<script>onload = () => document.title = [document.images.length,
        [...document.images].filter(image => !image.naturalWidth).length,
        document.documentElement.scrollWidth > innerWidth,
        performance.getEntriesByType("resource").length].join()</script>"""
    copy = tmp_path / "probe.html"
    copy.write_text(re.sub("<meta http-equiv[^>]*>", probe, run.page), encoding="utf-8")
    dom = browser(tmp_path, "--window-size=700,900", "--dump-dom", copy.as_uri()).stdout
    assert f"<title>{len(list(run.study.glob('figures/*.png')))},0,false,0</title>" in dom
    assert "not a medical device" in dom


def test_the_papers_config_runs_outside_a_checkout(installed, tmp_path, real_data):
    installed("init", "--papers", "--dir", tmp_path)
    installed("run", tmp_path, "--", "--until", "filter")
    sizes = {
        file.parent.name: len(pd.read_csv(file)) for file in tmp_path.glob("results/*/cohort.csv")
    }
    assert sizes == {"detection": 603, "severity": 747, "severity_full": 747}
