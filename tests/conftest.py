import os
import socket
import tempfile
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, settings

from seqdeck.engine import hardware
from seqdeck.engine.storage import data_home
from seqdeck.engine.tasks import TASKS
from seqdeck.engine.tokenizers import features

os.environ["OMP_NUM_THREADS"] = "1"  # tests run side by side
os.environ["GOMP_SPINCOUNT"] = "1000"  # as in a training process: a thread that waits must not keep a busy core
for name in ("NO_COLOR", "FORCE_COLOR", "COLUMNS", "LINES"):
    os.environ.pop(name, None)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

CORPORA = data_home()
NO_CORPORA = tempfile.TemporaryDirectory(prefix="seqdeck-no-corpora-")


@pytest.fixture(scope="session", autouse=True)
def offline():
    """Downloads, here and in the processes that tests start, go to a proxy port of ours that accepts nothing."""
    with socket.socket() as closed, pytest.MonkeyPatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            patch.delenv(name)
        for name in ("http_proxy", "https_proxy"):
            patch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        yield


@pytest.fixture(scope="session", autouse=True)
def small_wordnet():
    """Without the corpora, a few words stand in for the WordNet that a tagger may read."""
    real, small = features.from_wordnet, {"n": "cat house", "nv": "dog man run", "v": "eat see", "a": "big old"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(features, "from_wordnet", lambda: real() if data_home() == CORPORA else small)
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has its own runs and working folder, and leaves no run training."""
    from tests.support.training import kill_all

    monkeypatch.setenv("SEQDECK_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    yield tmp_path / "home"
    kill_all(tmp_path / "home")


@pytest.fixture
def short_answers(monkeypatch):
    """An untrained model writes on to its limit, which takes long where each operator is simulated."""
    for task in TASKS.values():
        monkeypatch.setattr(task, "options", lambda given, real=task.options: replace(real(given), max_tokens=3))


def pytest_runtest_setup(item):
    os.environ["SEQDECK_DATA"] = str(CORPORA) if item.get_closest_marker("corpora") else NO_CORPORA.name
    if item.get_closest_marker("gpu") and not hardware.visible_gpus():
        pytest.skip("no GPU")
    corpora = (corpus for task in TASKS.values() for corpus in task.corpora)
    if item.get_closest_marker("corpora") and not all(corpus.is_here for corpus in corpora):
        pytest.skip("SEQDECK_DATA does not hold the corpora")
