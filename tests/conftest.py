import os

import pytest
from hypothesis import HealthCheck, settings

from engine import hardware
from engine.tasks import TASKS

os.environ["OMP_NUM_THREADS"] = "1"  # tests run side by side
for name in ("NO_COLOR", "FORCE_COLOR", "COLUMNS", "LINES"):
    os.environ.pop(name, None)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has its own runs and working folder, and leaves no run training."""
    from tests.support.training import kill_all

    monkeypatch.setenv("SEQDECK_HOME", str(tmp_path / "home"))
    if data := os.environ.get("SEQDECK_DATA"):
        monkeypatch.setenv("SEQDECK_DATA", os.path.abspath(data))  # noqa: PTH100
    monkeypatch.chdir(tmp_path)
    yield tmp_path / "home"
    kill_all(tmp_path / "home")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not hardware.visible_gpus():
        pytest.skip("no GPU")
    corpora = (corpus for task in TASKS.values() for corpus in task.corpora)
    if item.get_closest_marker("corpora") and not all(corpus.is_here for corpus in corpora):
        pytest.skip("SEQDECK_DATA does not hold the corpora")
