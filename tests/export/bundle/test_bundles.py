import json
import pickle
import shutil
from pathlib import Path

import onnx
import pytest

from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.tasks import TASKS
from seqdeck.engine.training.checkpoints import load_last
from seqdeck.export.bundle.bundle import MANIFEST, PRETRAINED, WEIGHTS, Bundle, checksum
from seqdeck.export.graphs import exporting, weights
from seqdeck.export.runtime.loading import load
from tests.support.commands import seqdeck
from tests.support.models import ask
from tests.support.toy import toy_file
from tests.support.training import tiny, train


@pytest.fixture
def run():
    return train(tiny("reverse", "--valid", toy_file("reverse"), "--steps", 60))


@pytest.fixture
def copy():
    return Path(shutil.copytree(PRETRAINED / "reverse", "copy"))


def rewrite(folder, **changes):
    manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
    manifest["files"] = {name: checksum(folder / name) for name in manifest["files"]}
    (folder / MANIFEST).write_text(json.dumps(manifest | changes))


def refusal(folder):
    result = seqdeck("reverse", "abc", "--model", folder)
    assert (result.status, result.out) == (1, "")
    return result.err


def test_each_precision_answers_alike_and_stores_less(run):
    sizes = []
    for precision in ("fp32", "fp16", "int8"):
        assert seqdeck("export", run.name, "--out", precision, "--precision", precision).status == 0
        assert ask(load(Bundle.open(Path(precision)), "cpu", 1).model, "house").output == "esuoh"
        sizes.append(Path(precision, WEIGHTS).stat().st_size)
    assert sizes[0] > 1.7 * sizes[1] > 2.5 * sizes[2]
    card = Path("int8/README.md").read_text(encoding="utf-8")
    assert "seqdeck train reverse --preset tiny --data reverse.txt" in card and "exact match 100.00%" in card


def test_an_export_that_disagrees_with_pytorch_fails_and_leaves_nothing(run, monkeypatch):
    def spoil(graph, folder):
        link(graph, folder)
        for node in graph.graph.node:
            node.op_type = "Tanh" if node.op_type == "Relu" else node.op_type

    link = weights.link
    monkeypatch.setattr(weights, "link", spoil)
    before = set(Path().iterdir())
    with pytest.raises(SeqdeckError, match="disagree"):
        exporting.export_run(run, Path("out"))
    assert set(Path().iterdir()) == before


def test_an_export_writes_over_nothing(run):
    Path("out").mkdir()
    Path("out/thesis.tex").write_text("mine")
    assert "exists already" in seqdeck("export", run.name, "--out", "out").err
    assert [path.name for path in Path("out").iterdir()] == ["thesis.tex"]


@pytest.mark.parametrize("name", [WEIGHTS, "step.onnx", "tokenizer.json", MANIFEST])
def test_a_damaged_file_is_named(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:100])
    assert f"{name} is missing or damaged" in refusal(copy)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 99}, "Upgrade seqdeck"),
        ({"task": "paint"}, "'paint'"),
        ({"files": {"../outside": 0}}, "leads out of its folder"),
        ({"files": 5}, "damaged"),
        ({"task": "tag"}, "model for"),
    ],
)
def test_a_newer_or_foreign_manifest_is_refused(copy, changes, message):
    rewrite(copy, **changes)
    result = seqdeck("reverse", "abc", "--model", copy)
    assert result.status and message in result.err


def test_a_folder_that_is_no_bundle_is_refused(tmp_path):
    assert "not a seqdeck bundle" in refusal(tmp_path)


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_a_graph_cannot_read_outside_its_folder(copy, way):
    outside = Path(shutil.copy(copy / WEIGHTS, "outside"))
    (copy / "link").symlink_to(outside.absolute())
    graph = onnx.load(copy / "step.int8.onnx", load_external_data=False)
    for entry in (entry for tensor in graph.graph.initializer for entry in tensor.external_data):
        if entry.key == "location":
            entry.value = {"relative": "../outside", "absolute": str(outside.absolute()), "link": "link"}[way]
    (copy / "step.int8.onnx").write_bytes(graph.SerializeToString())
    rewrite(copy)
    assert "copy" in refusal(copy)


def test_a_checkpoint_cannot_run_code(run):
    class Trap:
        def __reduce__(self):
            return open, ("sprung", "w")

    run.last.write_bytes(pickle.dumps(Trap(), protocol=2))
    with pytest.raises(SeqdeckError, match="damaged"):
        load_last(run)
    assert not Path("sprung").exists()


def test_the_shipped_models_fit_and_carry_their_cards():
    assert sum(path.stat().st_size for path in PRETRAINED.rglob("*")) < 30e6
    for name, task in TASKS.items():
        manifest = Bundle.find(name).verified().manifest
        card = (PRETRAINED / name / "README.md").read_text(encoding="utf-8")
        parts = *manifest.command.split(" && "), manifest.hardware, task.corpus(manifest.corpus).credit
        assert all(part in card for part in parts)
