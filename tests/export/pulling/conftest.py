import shutil
from functools import cache

import pytest

from seqdeck.export.bundle.pulled import Wanted, pulled_home
from seqdeck.workflows import pull


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """For a kind of small random model: its folder, its bundle's folder, and the model in ONNX Runtime."""
    from tests.support.pretrained import WANTED, converted, save_random

    @cache
    def make(kind):
        folder = tmp_path_factory.mktemp(kind)
        source = save_random(kind, folder / kind)
        return source, folder / "bundle", converted(source, folder / "bundle", **WANTED.get(kind, {}))

    return make


@pytest.fixture
def here(made):
    """Puts that kind of model among the pulled ones, and returns its name."""
    return lambda kind: shutil.copytree(made(kind)[1], pulled_home() / kind).name


@pytest.fixture
def in_this_process(monkeypatch):
    """Spares each pull the import of transformers."""
    from pathlib import Path

    from seqdeck.export.pulling.converting import convert

    def run(job):
        told = []
        job |= {"wanted": Wanted(**job["wanted"]), "folder": Path(job["folder"])}
        manifest = convert(tell=lambda *news: told.append(pull.News(*news)), **job)
        yield from told
        return manifest is not None

    monkeypatch.setattr(pull, "_in_a_process", run)
