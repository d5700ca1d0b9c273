"""Records and exports, on a two-job workflow that runs in this process."""

import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from hemobench.files import MANUSCRIPT, UNEDITED, sha256
from hemobench.jobs import checksums
from hemobench.jobs.checksums import ChecksumCache
from hemobench.jobs.job import Job
from hemobench.jobs.provenance import find_stale_jobs, record_job


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make_job(rule, study="k", inputs=(), params=(), **outputs):
    return Job(
        rule=rule,
        study=study,
        input=SimpleNamespace(**dict(inputs)),
        output=SimpleNamespace(**outputs),
        params=SimpleNamespace(**dict(params)),
        log=Path("results", study, "logs", f"{rule}.log"),
    )


def make_jobs(data="own", study="k"):
    fits = Path("results", study, "stages", "fits")
    return [
        make_job("fit", study, params={"data": data}, fits=fits),
        make_job("tables", study, inputs={"fits": fits}, folder=fits.with_name("tables")),
    ]


def make_cache():
    return ChecksumCache(Path("checksums.json"))


def write_files(directory, contents):
    for name, text in contents.items():
        Path(directory, name).parent.mkdir(parents=True, exist_ok=True)
        Path(directory, name).write_text(text)


def read_files(directory):
    files = (path for path in Path(directory).rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_text() for path in files}


def run_jobs(data="own", study="k", table_names=("summary",)):
    fit, tables = make_jobs(data, study)
    with record_job(fit, make_cache()):
        write_files(fit.output.fits.parent, {"fits": data})
    shutil.rmtree(tables.output.folder, ignore_errors=True)
    with record_job(tables, make_cache()):
        contents = {f"{name}.csv": data for name in table_names}
        captions = "".join(f"{name}: A caption\n" for name in table_names)
        write_files(tables.output.folder, contents | {"captions.txt": captions})


def get_stale_rules(jobs=None):
    return [job.rule for job in find_stale_jobs(jobs or make_jobs(), make_cache())]


@pytest.mark.parametrize("copy_function", [shutil.copy, shutil.copy2])
@pytest.mark.parametrize(
    ("pattern", "expected_rules"),
    [
        ("**/*", ["fit", "tables"]),
        ("stages/**/*", ["fit", "tables"]),
        ("stages/fits", ["fit", "tables"]),
        ("stages/tables/summary.csv", ["tables"]),
        ("tables/summary.csv", ["tables"]),
        ("**/*tables*/*", ["tables"]),
        ("_provenance/tables.json", ["tables"]),
    ],
)
def test_files_from_another_project_are_stale(copy_function, pattern, expected_rules):
    run_jobs("foreign")
    other = Path("results").rename("other") / "k"
    run_jobs()
    assert get_stale_rules() == []
    for path in filter(Path.is_file, other.glob(pattern)):
        copy_function(path, "results/k" / path.relative_to(other))
    assert get_stale_rules() == expected_rules


@pytest.mark.parametrize(
    ("deleted_path", "expected_rules"),
    [
        ("stages/fits", []),
        ("tables/summary.csv", ["tables"]),
        ("_provenance/fit.json", ["fit", "tables"]),
    ],
)
def test_deleted_file_makes_expected_jobs_stale(deleted_path, expected_rules):
    run_jobs()
    Path("results/k", deleted_path).unlink()
    assert get_stale_rules() == expected_rules


def test_corrupt_record_is_stale():
    run_jobs()
    Path("results/k/_provenance/tables.json").write_text('{"settings_dig')
    assert get_stale_rules() == ["tables"]


def test_rerun_preserves_user_files_and_removes_stale_exports():
    run_jobs(table_names=["summary", "pools"])
    user_files = {"mine.csv": "a", "pools.xlsx": "b", "drafts/summary.csv": "c", ".notes": "d"}
    write_files("results/k/tables", user_files)
    assert get_stale_rules() == []
    run_jobs("new")
    exports = {"summary.csv": "new", "captions.txt": "summary: A caption\n"}
    assert read_files("results/k/tables") == user_files | exports
    assert not Path("results/k/replaced").exists()


def test_failed_job_preserves_user_files_and_removes_exports():
    run_jobs()
    write_files("results/k/tables", {"mine.csv": "a"})
    with pytest.raises(ZeroDivisionError), record_job(make_jobs()[1], make_cache()):
        raise ZeroDivisionError
    assert read_files("results/k/tables") == {"mine.csv": "a"}
    assert get_stale_rules() == ["tables"]


def test_user_file_with_output_name_is_backed_up(capsys):
    run_jobs()
    write_files("results/k/tables", {"summary.csv": "first edit", "pools.csv": "mine"})
    run_jobs(table_names=["summary", "pools"])
    write_files("results/k/tables", {"summary.csv": "second edit"})
    run_jobs()
    expected = {"summary.csv": "first edit", "summary-2.csv": "second edit", "pools.csv": "mine"}
    assert read_files("results/k/replaced/tables") == expected
    assert "to 'results/k/replaced/tables/summary-2.csv'" in capsys.readouterr().out


def test_unrecorded_exports_are_identified_by_captions():
    run_jobs("old", table_names=["summary", "pools"])
    shutil.rmtree("results/k/_provenance")
    write_files("results/k/tables", {"mine.csv": "a", "pools.xlsx": "b"})
    run_jobs()
    expected_names = {"summary.csv", "captions.txt", "mine.csv", "pools.xlsx"}
    assert read_files("results/k/tables").keys() == expected_names
    assert read_files("results/k/replaced/tables")["pools.csv"] == "old"


def test_copy_under_another_study_name_is_stale_and_leaves_source_intact():
    run_jobs()
    before = read_files("results/k")
    shutil.copytree("results/k", "results/copy")
    assert get_stale_rules(make_jobs(study="copy")) == ["fit", "tables"]
    run_jobs(study="copy")
    assert read_files("results/k") == before


def test_edited_manuscript_is_current_but_foreign_manuscript_is_stale():
    path = Path(MANUSCRIPT)
    job = make_job("write_report", manuscript=path)
    with record_job(job, make_cache()):
        path.write_bytes(b"own" + UNEDITED)
    path.write_bytes(b"saved by a word processor")
    assert get_stale_rules([job]) == []
    path.write_bytes(b"foreign" + UNEDITED)
    assert get_stale_rules([job]) == ["write_report"]


def test_download_is_compared_with_pinned_checksum():
    path = Path("public.csv")
    path.write_text("published")
    job = make_job("download", params={"file": {"sha256": sha256(path)}}, file=path)
    assert get_stale_rules([job]) == []
    path.write_text("altered")
    assert get_stale_rules([job]) == ["download"]


def test_cache_rereads_only_changed_file_despite_equal_size_and_mtime(monkeypatch):
    read_paths = []
    monkeypatch.setattr(checksums, "TIMESTAMP_RESOLUTION_SECONDS", -1)
    monkeypatch.setattr(checksums, "sha256", lambda path: read_paths.append(path) or sha256(path))
    write_files("tables", {"same.csv": "0.5", "changed.csv": "0.5"})
    cache, path = make_cache(), Path("tables/changed.csv")
    cache.get_checksum(path.parent)
    cache.save_entries()

    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_text("0.9")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    read_paths.clear()
    assert make_cache().get_file_checksums(path.parent)[path.name] == sha256(path)
    assert read_paths == [path]
