import os
from pathlib import Path

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

from hemobench.commands.main import main  # noqa: E402
from tests.support import needs  # noqa: E402

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("HEMOBENCH_DATA")
    needs(folder and Path(folder).is_dir(), "the public data: set HEMOBENCH_DATA to its folder")
    return Path(folder)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs ``hemobench`` in this process, in an empty folder, and returns what it said."""
    monkeypatch.chdir(tmp_path)

    def run(*words, fails=False):
        status, said = main(list(map(str, words))), "".join(capsys.readouterr())
        assert bool(status) == fails, said
        return said

    return run
