import shutil
from pathlib import Path

from seqdeck.engine.data.examples import Example
from seqdeck.engine.runs.liveness import living
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.runtime.loading import load
from tests.support.models import ask

STORED = Path(__file__).parents[2] / "stored/run-1"


def test_a_model_of_a_run_that_is_training_outlives_its_bundle(home):
    folder = shutil.copytree(STORED, home / "runs/live")
    with living(folder):
        model = load(Bundle.find("live"), "cpu", 1).model
    shutil.rmtree(folder / "bundles")
    assert model.task.samples(model, [Example("house"), Example("cat")])[0].prediction == ask(model, "house").output
