import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from seqdeck.engine import models
from seqdeck.engine.config import classes
from seqdeck.engine.decoding.interface import feed
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.models.backend import torch_backend
from seqdeck.engine.models.layers.plain_attention import PlainAttention
from seqdeck.engine.tasks import TASKS
from seqdeck.engine.tokenizers import Characters
from seqdeck.export.graphs.own_class import check
from tests.support.commands import seqdeck
from tests.support.experiments import block, fitted_run, fitted_spec, pronunciations
from tests.support.training import resumed, same_weights, sets, tiny, train

CLASS = """
import torch
from torch import nn

class Net(nn.Module):
    def __init__(self, sources, targets, width=16):
        super().__init__()
        self.embedding, self.output = nn.Embedding(sources, width), nn.Linear(width, targets)
        self.layer = {layer}
        {more}

    def forward(self, ids):
        x = self.embedding(ids)
        return self.output({forward})
"""
GRU = "nn.GRU(width, width, batch_first=True)"
BOTH_WAYS = "nn.GRU(width, width // 2, batch_first=True, bidirectional=True)"
BLOCK = "nn.TransformerEncoderLayer(width, 2, 32, batch_first=True)"
CAUSAL = "self.layer(x, self.ahead[: ids.shape[1], : ids.shape[1]])"
TIED = "self.output.weight = self.embedding.weight; self.register_buffer('ahead', torch.ones(128, 128).triu(1) > 0)"


@pytest.fixture(autouse=True)
def nothing_named(monkeypatch):
    monkeypatch.setattr(classes, "_IMPORTED", {})


def family(layer=GRU, forward="self.layer(x)[0]", more=""):
    Path("net.py").write_text(CLASS.format(layer=layer, forward=forward, more=more), encoding="utf-8")
    return "--family", "net:Net"


@pytest.mark.parametrize(
    ("task", "parts", "fault"),
    [
        ("continue", [BOTH_WAYS], "sees ahead"),
        ("continue", ["nn.BatchNorm1d(width)", "self.layer(x.mT).mT"], "sees ahead"),
        ("tag", [BOTH_WAYS], "depends on padding"),
        ("tag", ["nn.GRU(width, width)"], "mixes the rows"),
        ("tag", [GRU, "self.layer(x)[0][:, -1]"], "must return one tensor"),
        ("tag", [GRU, "x"], "never uses: layer.weight"),
        ("tag", [GRU, "self.lair(x)"], r"AttributeError.*\(net.py, line 14\)"),
        ("tag", [GRU, "self.layer(x)[0].cummax(1)[0]"], "does not export"),
        ("tag", [GRU, "torch.stack([row for row in self.layer(x)[0]])"], "does not export"),
    ],
)
def test_the_check_says_what_a_class_gets_wrong(task, parts, fault):
    with pytest.raises(SeqdeckError, match=fault):
        check(TASKS[task], fitted_spec(task, *family(*parts)).settings)


def test_a_language_model_reads_past_its_context_the_same_whole_or_by_token():
    settings = fitted_spec("continue", *family(BLOCK, CAUSAL, TIED), *sets(context=8)).settings
    check(TASKS["continue"], settings)
    stepper = torch_backend(models.build(settings, Characters(list("abcdef"))).eval())
    tokens = np.random.default_rng(0).integers(4, 10, (2, 23))
    state, singly = stepper.start(tokens), []
    whole = feed(stepper, tokens, state)[0]
    for column in tokens.T:
        log_probs, state = stepper.step(column[:, None], state)
        singly.append(log_probs)
    assert np.allclose(np.concatenate(singly, 1), whole, atol=1e-5)


def test_a_class_with_dropout_resumes_exactly():
    words = tiny("tag", *family(GRU, "nn.functional.dropout(self.layer(x)[0], 0.5, self.training)"), "--steps", 6)
    assert same_weights(resumed(train(words, name="broken", stop_at=3)), train(words))


def test_the_manuals_class_trains_and_only_a_command_that_names_it_imports_it():
    Path("mine.py").write_text(block("own-model.md", "python") + "open('imported', 'w').close()\n", encoding="utf-8")
    flags = ["--family", "mine:Attentive", "--steps", 60, *sets(width=32, validations=1, learning_rate=0.02)]
    run = fitted_run("translate", "--data", pronunciations("pairs.tsv", 100), *flags)
    assert run.history.state == "finished", run.history.ended
    assert run.history.best.loss < run.history.validations[0].loss / 2
    assert seqdeck("export", "run", "--family", "mine:Attentive", "--precision", "fp16", "--out", "half").status == 0
    in_torch = seqdeck("eval", "run", "--data", "pairs.tsv", "--backend", "torch", "--beam", 3, "--json").records[0]

    classes._IMPORTED.clear()
    Path("imported").unlink()
    assert seqdeck("export", "run", "--out", "bundle").status == 0
    assert seqdeck("runs").status == seqdeck("probe", "probs", "run", "abc").status == 0
    for words in (["resume", "run", "--steps", 70], ["eval", "run", "--data", "pairs.tsv", "--checkpoint", "last"]):
        assert "Add --family mine:Attentive" in seqdeck(*words).err
    assert not Path("imported").exists()
    Path("mine.py").unlink()
    shutil.rmtree(run.folder)
    in_onnx = seqdeck("eval", "bundle", "--data", "pairs.tsv", "--beam", 3, "--json").records[0]
    assert in_onnx["cer"] == in_torch["cer"] and str(Path.cwd()) not in Path("bundle/manifest.json").read_text()


TRANSFORMER = """
from torch import nn

class Net(nn.Module):
    def __init__(self, sources, targets):
        super().__init__()
        self.embedding, self.output = nn.Embedding(sources, 16), nn.Linear(16, targets)
        self.layers = nn.Transformer(16, 2, 1, 1, 32, batch_first=True)

    def forward(self, source, target):
        masks = {"src_key_padding_mask": source == 0, "memory_key_padding_mask": source == 0}
        ahead = nn.Transformer.generate_square_subsequent_mask(target.shape[1])
        return self.output(self.layers(self.embedding(source), self.embedding(target), tgt_mask=ahead, **masks))
"""


def test_pytorchs_transformer_trains_exports_and_is_probed():
    Path("net.py").write_text(TRANSFORMER, encoding="utf-8")
    run = train(tiny("reverse", "--family", "net:Net", "--steps", 2, *sets(validations=1)))
    assert run.history.state == "finished", run.history.ended
    asked = ["run", "cat", "--target", "tac", "--json"]
    weights = np.array(seqdeck("probe", "attention", *asked).records[0]["values"])
    assert weights.shape[:2] == (1, 2) and np.allclose(weights.sum(-1), 1, atol=1e-3)
    for method in ("occlusion", "gradient"):
        assert np.any(seqdeck("probe", "why", *asked, "--method", method, "--family", "net:Net").records[0]["values"])


@pytest.mark.parametrize("how", [{"batch_first": True}, {"kdim": 6, "vdim": 6, "bias": False}])
def test_plain_attention_is_pytorchs(how):
    layer = torch.nn.MultiheadAttention(8, 2, **how)
    query, key = torch.randn(3, 3, 8), torch.randn(3, 3, layer.kdim)
    masks = {"key_padding_mask": torch.eye(3).bool() & torch.tensor([False, True, True])}
    masks["attn_mask"] = torch.ones(6, 3, 3).triu(1).bool()
    theirs = layer(query, key, key, **masks)
    PlainAttention.take_over(layer)
    assert type(layer) is PlainAttention
    torch.testing.assert_close(layer(query, key, key, **masks), theirs)
