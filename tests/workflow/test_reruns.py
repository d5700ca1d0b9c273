"""What is run again after each kind of change, on a small study of a user's file."""

import os
import resource
import shutil
import signal
import subprocess
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import psutil
import pytest
import yaml

from hemobench.config.load import RULES
from hemobench.data.cohorts.simulated import simulate
from tests.support import BRIEF, OUTCOME, ROOT
from tests.workflow import BIN, hemobench, planned, snakemake, snakemake_command, tables_of

pytestmark = pytest.mark.xdist_group("reruns")

STUDY = {
    "cohort": {"file": "patients.csv", **OUTCOME, "features": ["Sex", "WBC", "Eosinophils", "CRP"]},
    "families": {
        "hmcbcg": {"chain": ["impute", "resample"], "copies": 1, "k_max": 2, "tuning": BRIEF},
        "baselines": {"chain": ["impute"], "classifiers": ["SVM", "RF"], "tune_threshold": False},
    },
    "schemes": ["2-fold"],
    "repeats": 2,
    "protocols": {"leak_free": None},
}
USER_FILES = ("tables/mine.csv", "figures/mine.png", "models/mine.skops")
CONFIG = ("--configfile", "config.yaml")
REPORTING = {"tables", "figures", "write_report"}
MEASURING = {"summarise", "t_tests"} | REPORTING
FITTING = {"build_pool", "evaluate", "importance", "models"} | MEASURING
EVERYTHING = {"filter", "label_rows", "draw", "split", "impute", "resample"} | FITTING


def configure(folder, others=(), **changes):
    studies = {"small": STUDY | changes, **dict(others)}
    (folder / "config.yaml").write_text(yaml.safe_dump({"studies": studies}, sort_keys=False))


def prepare(folder, **changes):
    simulate(80, seed=0, prevalence=0.3).to_csv(folder / "patients.csv", index=False)
    configure(folder, **changes)
    return folder


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = prepare(tmp_path_factory.mktemp("finished"))
    snakemake(folder, *CONFIG, "--cores", "2")
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    """A finished run that has been moved, which by itself calls for no job."""
    return shutil.copytree(finished, tmp_path / "moved")


def test_the_bare_command_plans_both_papers_in_200_jobs(tmp_path):
    jobs = planned(tmp_path)
    assert jobs.keys() == set(RULES) - {"all", "default", "publish", "verify", "update_reference"}
    assert (jobs["download"], jobs["write_report"]) == (3, 3)
    assert jobs.total() <= 200
    assert planned(tmp_path, "detection")["write_report"] == 1


def test_a_second_run_does_nothing(folder):
    (folder / "patients.csv").touch()
    assert "Nothing to be done" in snakemake(folder, *CONFIG, "--cores", "1").said


def test_a_copy_without_the_hidden_folder_still_knows_what_its_results_came_from(folder):
    shutil.rmtree(folder / ".snakemake")
    outputs = sorted(folder.glob("results/**/*"), key=lambda path: path.stat().st_mtime)
    for age, path in enumerate(outputs):  # Make every input newer than its outputs.
        os.utime(path, (1e9 - age, 1e9 - age))
    assert not planned(folder, *CONFIG)
    configure(folder, prevalence=0.05)
    options = ("--persistence-backend", "db", "--rerun-triggers", "mtime")
    assert planned(folder, *CONFIG, *options).keys() == MEASURING


def read_results(project_directory):
    files = filter(Path.is_file, project_directory.glob("results/**/*"))
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def test_study_copied_from_other_data_is_stale_and_dry_run_changes_nothing(folder, finished):
    simulate(80, seed=1, prevalence=0.3).to_csv(folder / "patients.csv", index=False)
    snakemake(folder, *CONFIG, "--cores", "1", "--until", "filter")
    shutil.copytree(finished / "results/small", folder / "results/small", dirs_exist_ok=True)
    before = read_results(folder)
    assert planned(folder, "publish", *CONFIG).keys() == EVERYTHING | {"publish"}
    assert read_results(folder) == before


def test_results_that_come_without_their_records_are_made_again(folder):
    for records in (".snakemake", "results/small/_provenance"):
        shutil.rmtree(folder / records)
    assert planned(folder, *CONFIG).keys() == EVERYTHING


@pytest.mark.parametrize(
    ("library", "rules"),
    [("numpy", EVERYTHING), ("matplotlib", {"figures", "write_report"}), ("tqdm", set())],
)
def test_another_version_of_a_library_reruns_what_it_could_change(folder, tmp_path, library, rules):
    about = tmp_path / "site" / f"{library}-99.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {library}\nVersion: 99\n")
    environment = os.environ | {"PYTHONPATH": f"{about.parent}{os.pathsep}{ROOT / 'workflow'}"}
    assert planned(folder, *CONFIG, env=environment).keys() == rules


def test_an_archive_does_not_outlive_the_results_that_it_holds(folder):
    archive = folder / "results" / "hemobench-results.zip"
    for name in USER_FILES:
        (folder / "results/small" / name).write_text("mine")
    snakemake(folder, "publish", *CONFIG, "--cores", "1")
    with zipfile.ZipFile(archive) as members:
        assert {"small/tables/summary.csv", "small/figures/flow.png"} < set(members.namelist())
        assert not [name for name in members.namelist() if "mine" in name]
        assert f"pandas=={pd.__version__}\n" in members.read("versions.txt").decode()
    configure(folder, prevalence=0.05)
    planned(folder, *CONFIG)
    assert archive.exists()
    snakemake(folder, *CONFIG, "--cores", "1", "--until", "summarise")
    assert not archive.exists()


def test_a_second_run_is_refused_and_leaves_the_live_runs_log_alone(tmp_path):
    log = prepare(tmp_path) / "results" / "logs" / "snakemake.log"
    command = [BIN / "hemobench", "run", tmp_path, "--cores", "1"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True) as live:
        while not (log.exists() and "Job stats" in log.read_text()) and live.poll() is None:
            time.sleep(0.05)
        before = log.read_text()
        second = hemobench("run", tmp_path, check=False)
        os.killpg(live.pid, signal.SIGKILL)
    assert "A run is under way" in second.said
    assert log.read_text().startswith(before)


def test_a_deleted_output_is_made_again(folder):
    shutil.rmtree(folder / "results/small/tables")
    assert planned(folder, *CONFIG).keys() == {"tables", "write_report"}


def test_one_stage_alone_or_with_all_that_follows(folder):
    alone = planned(folder, "small", *CONFIG, "--forcerun", "resample", "--until", "resample")
    assert alone == {"resample": 2}  # the folds, and the whole cohort for the saved model
    assert planned(folder, *CONFIG, "--forcerun", "resample").keys() == {"resample"} | FITTING


@pytest.mark.parametrize(
    ("change", "rules"),
    [
        ({"steps": {"resample": {"enn_rule": "mode"}}}, {"resample"} | FITTING),
        ({"prevalence": 0.05}, MEASURING),
        ({"subgroups": ["Age"]}, {"label_rows"} | MEASURING),
        ({"headline": "KNU-k2"}, {"importance", "models"} | MEASURING),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_a_setting_reruns_what_depends_on_it(folder, change, rules):
    configure(folder, **change)
    assert planned(folder, *CONFIG).keys() == rules


def test_a_changed_file_is_noticed_even_with_an_old_date(folder):
    simulate(80, seed=1, prevalence=0.3).to_csv(folder / "patients.csv", index=False)
    os.utime(folder / "patients.csv", (0, 0))
    assert planned(folder, *CONFIG).keys() >= {"filter", "draw", "split"} | FITTING


@pytest.mark.parametrize(
    ("file", "rules"),
    [
        ("reporting/style.py", REPORTING),
        ("evaluation/metrics.py", MEASURING),
        ("models/hmcbcg.py", {"impute", "resample"} | FITTING),
        ("families/hmcbcg/tables.py", REPORTING),
        ("families/hmcbcg/fitting.py", {"impute", "resample"} | FITTING),
        ("config/plan.py", EVERYTHING),
        ("commands/run.py", set()),
    ],
)
def test_library_code_counts_by_subpackage(folder, tmp_path, file, rules):
    root = tmp_path / "checkout"
    shutil.copytree(ROOT / "workflow", root / "workflow")
    for name in ("Snakefile", "environment.yml"):
        shutil.copy(ROOT / name, root)
    with (root / "workflow" / "hemobench" / file).open("a") as source:
        source.write("# changed\n")
    environment = os.environ | {"PYTHONPATH": str(root / "workflow")}
    assert planned(folder, *CONFIG, root=root, env=environment).keys() == rules


def test_adding_a_study_leaves_this_one_alone(folder):
    configure(folder, others={"other": STUDY})
    said = snakemake(folder, *CONFIG, "--dry-run").said
    assert "output: results/other/" in said
    assert "output: results/small/" not in said


def test_swapping_a_family_refits_no_other_and_leaves_nothing_stale(folder, finished):
    families = {"recommended": None, "baselines": STUDY["families"]["baselines"]}
    configure(folder, families=families, headline="RF")
    user_files = [folder / "results/small" / name for name in USER_FILES]
    for path in user_files:
        path.write_text("mine")
    said = snakemake(folder, *CONFIG, "--cores", "2").said
    assert "output: results/small/stages/repeats-0-1/split-2-fold/impute/" not in said

    before, after = (
        pd.read_csv(run / "results/small/tables/summary.csv") for run in (finished, folder)
    )
    kept = [
        frame.query("method in ['SVM', 'RF']").reset_index(drop=True) for frame in (before, after)
    ]
    pd.testing.assert_frame_equal(*kept)
    assert list(finished.glob("results/small/*/pool*"))
    assert not list(folder.glob("results/small/*/pool*"))
    models = {model.stem for model in folder.glob("results/small/models/*.skops")}
    assert models == {"RF", "recommended", "mine"}
    assert {path.read_text() for path in user_files} == {"mine"}


def test_after_a_kill_one_core_and_other_batches_give_the_same_results(tmp_path, finished):
    folder = prepare(tmp_path, repeats_per_job=1)
    command = snakemake_command(*CONFIG, "--cores", "1")
    with subprocess.Popen(
        command, cwd=folder, stderr=subprocess.DEVNULL, start_new_session=True
    ) as run:
        while not list(folder.glob("results/small/logs/**/build_pool.log")) and run.poll() is None:
            time.sleep(0.05)
        assert "LockException" in snakemake(folder, *CONFIG, "--cores", "1", check=False).said
        os.killpg(run.pid, signal.SIGKILL)
    snakemake(folder, *CONFIG, "--cores", "1")
    assert tables_of(folder / "results/small") == tables_of(finished / "results/small")


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def all_ended(processes):
    """Within a few seconds. One whose parent was killed may linger as a zombie."""
    _, left = psutil.wait_procs(processes, timeout=3)
    return all(process.status() == psutil.STATUS_ZOMBIE for process in left)


@contextmanager
def fitting(folder):
    """A run on one core, at the moment when its worker is fitting a family."""
    command = snakemake_command(*CONFIG, "--cores", "1")
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as run:
        for line in run.stderr:
            if line.startswith("localrule build_pool"):
                break
        while not list(folder.glob("results/small/logs/**/build_pool.log")) and run.poll() is None:
            time.sleep(0.01)
        yield run


def test_a_killed_worker_fails_its_job_cleanly_and_leaves_no_process(tmp_path):
    with fitting(prepare(tmp_path, repeats=20)) as run:
        started = descendants(run)
        max(started, key=lambda process: process.memory_info().rss).kill()
        said = run.stderr.read()
    assert run.returncode
    assert "Its process was killed" in said
    assert "Traceback" not in said
    assert all_ended(started)


def test_workers_end_when_snakemake_is_killed(tmp_path):
    with fitting(prepare(tmp_path, repeats=20)) as run:
        started = descendants(run)
        run.kill()
    assert started
    assert all_ended(started)


def test_ctrl_c_stops_the_command_with_one_line_and_leaves_no_process(tmp_path):
    command = [BIN / "hemobench", "run", prepare(tmp_path, repeats=20), "--cores", "2"]
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(command, **options) as run:
        while not list(tmp_path.glob("results/small/logs/**/build_pool.log")) and not run.poll():
            time.sleep(0.01)
        started = descendants(run)
        os.killpg(run.pid, signal.SIGINT)
        said = [line for line in run.stderr.read().splitlines() if line and "jobs" not in line]
    assert (run.returncode, said) == (130, ["Stopped. The same command goes on from here."])
    assert all_ended(started)


def test_a_table_that_is_refused_costs_no_earlier_result(folder):
    before = {file: file.read_bytes() for file in folder.glob("results/small/*.*")}
    simulate(80, seed=0).assign(Diagnosis="positive").to_csv(folder / "patients.csv", index=False)
    assert snakemake(folder, *CONFIG, "--cores", "1", check=False).returncode
    assert {file: file.read_bytes() for file in folder.glob("results/small/*.*")} == before


def test_after_a_write_fails_for_want_of_room_the_next_run_finishes(folder, finished):
    def no_room():

        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    again = (*CONFIG, "--cores", "2")
    failed = snakemake(folder, *again, "--forcerun", "build_pool", check=False, preexec_fn=no_room)
    assert failed.returncode
    assert "File too large" in failed.said
    snakemake(folder, *again)
    assert tables_of(folder / "results/small") == tables_of(finished / "results/small")


@pytest.mark.parametrize(
    ("change", "hint"),
    [
        ({"repeets": 2}, "'repeats'"),
        ({"cohort": STUDY["cohort"] | {"outcome": "Diagnosys"}}, "'Diagnosis'"),
    ],
)
def test_a_misspelling_is_refused_before_any_job(tmp_path, change, hint):
    failed = snakemake(prepare(tmp_path, **change), *CONFIG, "--cores", "1", check=False)
    assert failed.returncode
    assert f"Did you mean {hint}" in failed.said
    assert "Traceback" not in failed.said
    assert not list(tmp_path.glob("results/**/*.*"))


def test_verify_passes_on_its_own_reference_and_names_a_difference(folder):
    for name in USER_FILES:
        (folder / "results/small" / name).write_text("mine")
    snakemake(folder, "update_reference", *CONFIG, "--cores", "1")
    assert not list(folder.glob("results/reference/**/mine.*"))
    assert "tables match" in snakemake(folder, "verify", *CONFIG, "--cores", "1").said
    reference = folder / "results/reference/small/tables/summary.csv"
    table = pd.read_csv(reference)
    table.loc[0, "mean"] += 0.03
    table.to_csv(reference, index=False)
    failed = snakemake(folder, "verify", *CONFIG, "--cores", "1", check=False)
    assert failed.returncode
    assert "small/tables/summary.csv: 'mean' differs in 1 row" in failed.said


def test_snakemakes_own_report(folder):
    snakemake(folder, *CONFIG, "--report", "snakemake.html")
    assert "flow.png" in (folder / "snakemake.html").read_text()
