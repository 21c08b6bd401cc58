"""Each view of our own networks against a computation that shares no code with it."""

import copy
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from captum.attr import FeatureAblation, InputXGradient
from torch import nn

from seqdeck.engine import models
from seqdeck.engine.config.families import AttentionalConfig
from seqdeck.engine.data.examples import Example
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.errors import UsageError
from seqdeck.engine.models.backend import torch_backend
from seqdeck.engine.probing.inside import anatomy_of, attribution
from seqdeck.engine.probing.parts import forced, parts_of
from seqdeck.engine.probing.question import Subject
from seqdeck.engine.probing.views import probe
from seqdeck.engine.tasks import TASKS, Model
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.runtime.loading import load
from seqdeck.workflows.probe import ablated, subject_of
from tests.support.models import ask

CASES = {  # an input, and what the model is made to write
    "reverse": ("stone", "enots"),
    "translate": ("Der Hund bellt.", "The cat barks."),
    "continue": ("Neural networks can", "learn from text"),
    "tag": ("They refuse a permit.", "PRON VERB DET VERB ."),
    "reverse gru": ("stone", "enots"),
    "reverse backwards": ("stone", "enots"),
    "reverse attentional": ("stone", "enots"),
    "continue lstm": ("stone", " soup"),
    "continue window": ("stone", " soup"),
}


@cache
def subject(name):
    """A shipped model, or a classic one with random weights."""
    if name in TASKS:
        return subject_of(load(Bundle.find(name), "cpu", 1))
    task, kind = TASKS[name.split()[0]], name.split()[1]
    settings = replace(task.preset(kind if kind in ("lstm", "window") else "gru").settings, tokens="characters")
    if kind == "backwards":
        settings = replace(settings, model=replace(settings.model, reverse_source=True))
    elif kind == "attentional":
        settings = replace(settings, model=AttentionalConfig(width=16, dropout=0.0, embedding=8, cell="lstm"))
    tokenizer = task.fit_tokenizer([Example("stone soup")], settings)
    torch.manual_seed(0)
    anatomy = anatomy_of(models.build(settings, tokenizer))
    return Subject(Model(task, tokenizer, torch_backend(anatomy.network), settings), lambda: anatomy, dict)


def view(name, which, **more):
    text, target = CASES[name]
    return probe(subject(name), which, text, target=target, **more)


def part_and_network(name):
    model = subject(name).model
    [part] = parts_of(model, forced(model, *CASES[name], Options()))
    return part, copy.deepcopy(subject(name).anatomy().network)


def log_probs(network, part):
    """(written, choices), by the calls that the graphs are traced from."""
    if not part.prefix:
        return network.label(torch.tensor([part.source]))[0]
    state = network.start(torch.tensor([list(part.source) or [0]]))
    return network.step(torch.tensor([part.fed]), state)[0][0, -len(part.written) :]


def of_written(network, part):
    return log_probs(network, part)[range(len(part.written)), part.written]


class FirstGiven(nn.Module):
    """Stands in for a module, but for its first call, at which `change` has a say."""

    def __init__(self, inner, change):
        super().__init__()
        self.inner, self.changes = inner, [change]

    @property
    def weight(self):
        return self.inner.weight

    def forward(self, x):
        return self.changes.pop()(self.inner, x) if self.changes else self.inner(x)


def as_a_function_of_embeddings(name):
    """The function, from embeddings (1, positions, width) to log-probabilities (1, written, choices), and its input."""
    part, network = part_and_network(name)
    attribute = next(one for one in ("widen", "source_embedding", "embedding") if hasattr(network, one))
    inner, seen = getattr(network, attribute), []

    def run(vectors=None):
        def change(inner, x):
            seen.append(x if attribute == "widen" else inner(x))
            chosen = seen[0] if vectors is None else vectors
            return inner(chosen) if attribute == "widen" else chosen

        setattr(network, attribute, FirstGiven(inner, change))
        return log_probs(network, part)[None]

    run()
    return part, run, seen[0].detach().requires_grad_()


@pytest.mark.parametrize("name", CASES)
def test_why_is_what_captum_finds(name):
    part, run, vectors = as_a_function_of_embeddings(name)
    each_token = torch.arange(vectors.shape[1])[None, :, None]
    columns = list(range(len(part.source))) or list(range(vectors.shape[1]))[-len(part.fed) :][: len(part.prefix)]
    columns = columns[::-1] if name == "reverse backwards" else columns
    occlusion, gradient = view(name, "why"), view(name, "why", method="gradient")
    assert occlusion.ids == gradient.ids == part.written
    for at in (0, len(part.written) - 2):
        target = (at, part.written[at])
        theirs = FeatureAblation(run).attribute(vectors, 0, target, feature_mask=each_token)[0, columns, 0]
        np.testing.assert_allclose(occlusion.values[at], theirs.detach(), atol=2e-4)
        theirs = InputXGradient(run).attribute(vectors, target)[0, columns].sum(-1)
        np.testing.assert_allclose(gradient.values[at], theirs.detach(), atol=2e-4)
    assert abs(occlusion.values).max() > 1e-3


@pytest.mark.parametrize("method", ["occlusion", "gradient"])
@pytest.mark.parametrize(
    ("name", "position", "other"), [("translate", 2, "The dog barks."), ("tag", 4, "PRON VERB DET NOUN .")]
)
def test_why_this_and_not_that_is_the_difference_of_two_whys(name, position, other, method):
    rival = probe(subject(name), "why", CASES[name][0], target=other, method=method)
    found = view(name, "why", method=method, position=position, versus=rival.tokens[position - 1].strip())
    whole = view(name, "why", method=method)
    np.testing.assert_allclose(found.values[0], whole.values[position - 1] - rival.values[position - 1], atol=2e-4)
    assert (found.tokens, found.details["versus"]) == ([whole.tokens[position - 1]], rival.tokens[position - 1])


def test_occlusion_does_not_depend_on_its_batches_even_past_the_window(monkeypatch):
    text = " ".join(["We study how small models learn to count words"] * 24)
    whole = subject("continue")
    [part] = parts_of(whole.model, forced(whole.model, text, "in text", Options()))
    inputs, anatomy = [0, len(part.prefix) - 30, len(part.prefix) - 2], whole.anatomy()
    assert len(part.prefix) > whole.model.settings.model.context
    monkeypatch.setattr(attribution, "BATCH_TOKENS", 10_000)
    together = torch.cat(list(attribution.occlusion(anatomy, part, inputs)), 1)
    monkeypatch.setattr(attribution, "BATCH_TOKENS", 1)
    np.testing.assert_allclose(torch.cat(list(attribution.occlusion(anatomy, part, inputs)), 1), together, atol=2e-4)


@pytest.mark.parametrize("name", TASKS)
def test_the_lens_is_the_network_cut_short(name):
    part, network = part_and_network(name)
    found = view(name, "lens")
    for layers in range(len(found.values), 0, -1):
        if name == "tag":
            network.windows = network.windows[:layers]
        else:
            network.decoder.blocks = network.decoder.blocks[:layers]
        np.testing.assert_allclose(found.values[layers - 1], of_written(network, part).exp(), atol=1e-4)
    np.testing.assert_allclose(found.values[-1], view(name, "probs").values, atol=0.1)  # that is in int8


def without_weights(network, kind, layer, head):
    network = copy.deepcopy(network)
    if hasattr(network, "combine"):
        network.combine.weight[:, : network.encoder.outputs] = 0
        return network
    block = (network.encoder if kind == "encoder" else network.decoder).blocks[layer]
    part = block.cross if kind == "cross" else block.attention
    part.out.weight[:, head * part.head_width : (head + 1) * part.head_width] = 0
    return network


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *(("translate", kind) for kind in ("cross", "encoder", "decoder")),
        ("reverse", "cross"),
        ("continue", "decoder"),
        ("reverse attentional", "cross"),
    ],
)
def test_a_head_that_is_taken_out_is_one_whose_weights_are_zero(name, kind):
    part, network = part_and_network(name)
    found, whole = view(name, "heads", method=kind), of_written(network, part)
    for layer, head in {(0, 0), (len(found.values) - 1, found.values.shape[1] - 1)}:
        zeroed = without_weights(network, kind, layer, head)
        assert found.values[layer, head] == pytest.approx((whole - of_written(zeroed, part)).sum().item(), abs=1e-3)
        ours = ask(ablated(subject(name), [(layer + 1, head + 1)], kind).model, CASES[name][0], beam=2, max_tokens=5)
        theirs = ask(replace(subject(name).model, network=torch_backend(zeroed)), CASES[name][0], beam=2, max_tokens=5)
        assert (ours.output, ours.probs) == (theirs.output, pytest.approx(theirs.probs, abs=1e-4))
    np.testing.assert_array_equal(view(name, "heads", method=kind).values, found.values)  # nothing stays taken out


def test_the_encoders_attention_is_the_softmax_of_its_queries_and_keys():
    part, network = part_and_network("translate")
    layer, positions = network.encoder.blocks[0].attention, torch.arange(1, len(part.source) + 1)[None]
    projected = layer.project(layer.norm(network._embed(torch.tensor([part.source]), None, positions)))
    rotated = layer.rotate(projected[:, :, : -layer.head_width], *network.encoder.rotary(positions))
    *queries, keys = rotated[0].split(layer.head_width, dim=1)
    theirs = (torch.stack(queries) @ keys.T * layer.head_width**-0.5).softmax(-1)
    found = view("translate", "attention", method="encoder")
    np.testing.assert_allclose(found.values[0], theirs, atol=1e-5)
    assert found.tokens == found.source_tokens


@pytest.mark.parametrize(("name", "kind"), [("translate", "decoder"), ("continue", "decoder"), ("continue", "prompt")])
def test_a_decoder_never_looks_ahead(name, kind):
    found = view(name, "attention", method=kind)
    rows, columns = found.values.shape[2:]
    assert (rows, columns) == (len(found.tokens), len(found.source_tokens))
    assert not np.triu(found.values, 1 + columns - rows).any()
    np.testing.assert_allclose(found.values.sum(-1), 1, atol=1e-4)


def test_attention_past_the_window_keeps_its_columns():
    text = " ".join(["We study how small models learn to count words"] * 24)
    found = probe(subject("continue"), "attention", text, target="in text")
    window = subject("continue").model.settings.model.context
    assert not found.values[:, :, -1, :-window].any()
    np.testing.assert_allclose(found.values[:, :, -1, -window:].sum(-1), 1, atol=1e-4)


@pytest.mark.parametrize("which", ["why", "attention"])
def test_each_sentence_is_probed_as_it_is_alone(which):
    first, second = (probe(subject("translate"), which, text) for text in ("Es regnet.", "Der Hund bellt laut."))
    both = probe(subject("translate"), which, "Es regnet. Der Hund bellt laut.")
    rows, columns = first.values.shape[-2:]
    np.testing.assert_allclose(both.values[..., :rows, :columns], first.values, atol=1e-5)
    np.testing.assert_allclose(both.values[..., rows:, columns:], second.values, atol=1e-5)
    assert not both.values[..., :rows, columns:].any() and both.tokens == first.tokens + second.tokens


@pytest.mark.parametrize("name", TASKS)
def test_probs_are_those_of_the_answer_and_of_the_same_text_forced(name):
    text, search = CASES[name][0], {"temperature": 0, "max_tokens": 12}
    answer, found = (
        ask(subject(name).model, text, **search),
        probe(subject(name), "probs", text, options=Options(**search)),
    )
    np.testing.assert_allclose(found.values[: len(answer.probs)], answer.probs, atol=1e-5)
    again = probe(subject(name), "probs", text, target=answer.output)
    assert (again.ids, again.output) == (found.ids, found.output)
    np.testing.assert_allclose(again.values, found.values, atol=1e-5)


def test_neighbours_are_the_nearest_rows_of_the_table():
    found = probe(subject("continue"), "neighbours", "neural networks")
    table = subject("continue").anatomy().network.embedding.weight.numpy()
    table = table / np.linalg.norm(table, axis=1, keepdims=True)
    for token, cosines, names in zip(found.ids, found.values, found.details["neighbours"], strict=True):
        nearest = [one for one in np.argsort(-table @ table[token]).tolist() if one != token and one > 3][: len(names)]
        np.testing.assert_allclose(cosines, table[nearest] @ table[token], atol=1e-5)
        assert names == list(map(subject("continue").model.tokenizer.name, nearest))


def test_tokens_marks_what_has_no_token_of_its_own():
    assert probe(subject("reverse"), "tokens", "a東").details["unknown"] == [False, True, False]
    assert probe(subject("tag"), "tokens", "The zorblax").details["unknown"] == [False, True]
    found = probe(subject("continue"), "tokens", "cats 猫")
    assert found.ids[1:] == subject("continue").model.tokenizer.encode(["cats 猫"])[0]
    assert sum(found.details["unknown"]) == len("猫".encode())


@pytest.mark.parametrize("name", TASKS)
def test_info_counts_the_networks_own_parameters(name):
    about = probe(subject(name), "info").details
    shapes = {key: list(weight.shape) for key, weight in subject(name).anatomy().network.state_dict().items()}
    assert {one["name"]: one["shape"] for one in about["tensors"]} == shapes
    assert sum(one["parameters"] for one in about["tensors"]) == about["parameters"] and about["card"]


@pytest.mark.parametrize(
    ("name", "which", "more", "why"),
    [
        ("reverse gru", "attention", {}, "state of fixed size"),
        ("reverse gru", "heads", {}, "state of fixed size"),
        ("continue lstm", "lens", {}, "layers that add to one stream"),
        ("tag", "heads", {}, "has no attention"),
        ("reverse attentional", "attention", {"method": "encoder"}, "no encoder attention. Choose from: cross"),
        ("continue", "attention", {"method": "cross"}, "Choose from: decoder, prompt"),
        ("reverse", "why", {"position": 0}, "no position 0"),
        ("reverse", "why", {"versus": "e"}, "what stands there"),
        ("reverse", "why", {"versus": "abc"}, "Name one token"),
        ("reverse", "lens", {"method": "gradient"}, "no methods"),
        ("reverse", "whyy", {}, "Did you mean why"),
    ],
)
def test_a_view_that_cannot_be_given_says_why(name, which, more, why):
    with pytest.raises(UsageError, match=why):
        view(name, which, **more)
