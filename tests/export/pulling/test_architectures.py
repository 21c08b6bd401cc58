"""Small random models of transformers, against transformers."""

import json
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from seqdeck.engine import hardware
from seqdeck.engine.data.examples import Example
from seqdeck.engine.decoding.options import Options
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.graphs.smoothing import smoothing_for
from seqdeck.export.runtime.loading import load
from tests.support.models import ask, in_torch
from tests.support.pretrained import (
    CAUSAL,
    SEQ2SEQ,
    TAGGERS,
    TEXTS,
    WANTED,
    Reference,
    auto_class,
    converted,
    disagreement,
    save_random,
)

_QUICK = ("llama", "gemma3_text", "t5", "marian", "bert")
_ROUNDED = (("t5", "fp16"), ("mt5", "int8"), ("opt", "int8"), ("qwen2", "int8"))
_UNLISTED = ("olmo2", "starcoder2", "gemma2")


def reference(made, kind):
    return Reference(made(kind)[0], auto_class(kind), **WANTED.get(kind, {}))


@pytest.mark.parametrize(
    "kind",
    [
        pytest.param(kind, marks=() if kind in _QUICK else pytest.mark.models)
        for kind in (*CAUSAL, *SEQ2SEQ, *TAGGERS, *_UNLISTED)
    ],
)
def test_it_says_what_transformers_says_alone_and_batched(made, kind):
    """The windows of gemma3_text and mistral are shorter than most of these texts."""
    _, bundle, model = made(kind)
    texts = TEXTS[:-1] if kind in TAGGERS else TEXTS
    assert disagreement(model, reference(made, kind), texts, tokens=8) < 1e-4
    restored = ask(in_torch(Bundle.open(bundle)), TEXTS[0], max_tokens=4)
    assert restored.probs == pytest.approx(ask(model, TEXTS[0], max_tokens=4).probs, rel=1e-3)


def test_text_past_the_context_is_refused_and_writing_stops_there(made):
    for kind in ("llama", "marian"):
        refused = ask(made(kind)[2], "z " * 200)
        assert refused.refused and "reads at most 160" in refused.notes[0]
    full = ask(made("llama")[2], "z" * 150, min_tokens=50)
    assert len(full.pieces) == 10 and "fills the model's 160 tokens" in full.notes[0]


@pytest.mark.models
def test_the_context_ends_where_rope_would_change(made):
    assert made("phi3")[2].tokenizer.context == 80


def test_a_sentence_past_a_taggers_context_still_gets_a_tag_a_word(made):
    words = ["Maria", "\u200b", "Quispe" * 40, *["Lima"] * 70]
    model = made("bert")[2]
    [answer] = model.task.answer_words(model, [words], Options())
    assert len(answer.tags) == len(words)


def test_bits_a_character_are_those_of_a_direct_computation(made):
    model, theirs, nats = made("llama")[2], reference(made, "llama"), 0.0
    for text in TEXTS:
        ids = theirs.tokenizer(text, return_tensors="pt").input_ids
        nats += theirs.model(ids, labels=ids).loss.item() * (ids.shape[1] - 1)
    report = model.task.score(model, list(map(Example, TEXTS)), Options())
    assert report.metrics["bits_per_char"] == pytest.approx(nats / math.log(2) / len("".join(TEXTS)), rel=1e-4)
    long = model.task.score(model, [Example("z " * 200), Example("a")], Options())
    assert "1 passages were read in pieces of 160 tokens" in long.notes[0] and len(long.predictions) == 2


@pytest.mark.parametrize("kind", ["llama", "t5", "marian"])
def test_pieces_join_to_what_transformers_decodes_and_a_draft_only_grows(made, kind):
    ours, theirs = made(kind)[2].tokenizer, reference(made, kind).tokenizer

    @given(st.lists(st.integers(0, ours.sizes[1] - 1), max_size=12))
    def check(ids):
        whole = "".join(ours.pieces(ids, opening=True))
        assert whole == theirs.decode(ids, skip_special_tokens=True)
        for end in range(len(ids)):
            assert whole.startswith("".join(ours.pieces(ids[:end], opening=True, draft=True)))

    check()
    if kind == "llama":
        [ids] = ours.encode(["語🦜"])
        drafts = ["".join(ours.pieces(ids[:end], draft=True)) for end in range(len(ids) + 1)]
        assert len(ids) > 4 and set(drafts) == {"", "語", "語🦜"}


@pytest.mark.models
def test_its_own_generation_defaults_are_followed_until_the_user_sets_others(tmp_path):
    generation = {"num_beams": 3, "no_repeat_ngram_size": 2, "min_length": 9, "max_length": 12}
    source = save_random("bart", tmp_path / "bart", generation=generation)
    model, bundle = converted(source, tmp_path / "out"), Bundle.open(tmp_path / "out")
    assert bundle.options(Options()).given() == {"beam": 3, "no-repeat": 2, "min-tokens": 7, "max-tokens": 10}
    assert bundle.options(Options(top_k=5, no_repeat=0)).samples
    assert disagreement(model, Reference(source, auto_class("bart")), TEXTS[:3], tokens=10) < 1e-4
    assert ask(model, TEXTS[0]) == ask(model, TEXTS[0], beam=3) != ask(model, TEXTS[0], beam=1)


@pytest.mark.parametrize(
    ("given_", "defaults", "expected"),
    [
        ({}, {}, {"temperature": 0}),
        ({"top_k": 5}, {}, {"temperature": 1, "top-k": 5}),
        ({"top_k": 5}, {"temperature": 0.6, "top_p": 0.9}, {"temperature": 0.6, "top-k": 5, "top-p": 0.9}),
        ({"beam": 2}, {"temperature": 0.6, "top_p": 0.9}, {"beam": 2}),
        ({"temperature": 0}, {"beam": 4, "no_repeat": 3}, {"temperature": 0, "no-repeat": 3}),
        ({"n_best": 6}, {"beam": 4}, {"beam": 6, "n-best": 6}),
    ],
)
def test_options_over_a_models_defaults(given_, defaults, expected):
    once = Options(**given_).over(defaults)
    assert once.given() == expected and once.over(defaults) == once


@pytest.mark.parametrize(
    ("kind", "precision"),
    [("gpt2", "int8"), *(pytest.param(*both, marks=pytest.mark.models) for both in _ROUNDED)],
)
def test_a_lower_precision_is_smaller_near_and_the_same_in_a_batch_and_without_vnni(
    tmp_path, monkeypatch, kind, precision
):
    source = save_random(kind, tmp_path / kind)
    model, bundle = converted(source, tmp_path / "out", precision=precision), Bundle.open(tmp_path / "out")
    sizes = [path.stat().st_size for path in (bundle.folder / "weights.safetensors", source / "model.safetensors")]
    assert sizes[0] < 0.6 * sizes[1] and 0 < bundle.manifest.parity["rounding_nats"] < 0.01
    assert f"{bundle.manifest.parity['rounding_nats']:.1e} nats" in (bundle.folder / "README.md").read_text()
    batched = model.task.answer(model, ["ab", "zq", "q!"], Options(max_tokens=6))
    assert batched[1].probs == pytest.approx(ask(model, "zq", max_tokens=6).probs, rel=1e-4)
    monkeypatch.setattr(hardware, "has_vnni", lambda: False)
    assert ask(load(bundle, "cpu").model, "zq", max_tokens=6).probs == pytest.approx(batched[1].probs, rel=1e-4)


def test_norms_and_rotations_are_fused_and_shared_keys_are_not_copied(made):
    graph = onnx.load(made("llama")[1] / "read.onnx", load_external_data=False).graph
    counts = Counter(node.op_type for node in graph.node)
    assert (counts["RMSNormalization"], counts["RotaryEmbedding"], counts["Softmax"]) == (5, 4, 2)
    assert counts["Pow"] == counts["Neg"] == 0


@pytest.mark.parametrize("kind", ["llama", "marian"])
def test_reading_scores_the_last_position_alone(made, kind):
    stepper, tokens = made(kind)[2].stepper, np.array([[5, 9, 7, 8]])
    state = stepper.start(tokens)
    assert stepper.graphs["read"](state | {"tokens": tokens, "first_scored": np.array([2])})["log_probs"].shape[1] == 2
    np.testing.assert_allclose(stepper.read(tokens, state)[0], stepper.step(tokens, state)[0][:, -1], atol=1e-5)


def test_smoothing_lets_a_product_with_outliers_be_rounded():
    torch.manual_seed(0)
    layer, x = torch.nn.Linear(64, 32), torch.randn(50, 64) + torch.tensor([300] + [0] * 63)

    def rounded(rows):
        step = rows.abs().amax(1, keepdim=True) / 127
        return (rows / step).round() * step

    def error(factor):
        return (rounded(x * factor) @ rounded(layer.weight / factor).T - x @ layer.weight.T).abs().mean()

    assert error(smoothing_for(layer, lambda: layer(x))["weight"]) < error(1) / 4


def test_the_attention_graph_has_transformers_weights(made):
    model, theirs = made("t5")[2], reference(made, "t5").model
    theirs.set_attn_implementation("eager")
    source, tokens = np.array([[5, 9, 7, 1]]), np.array([[0, 8, 6]])
    with torch.no_grad():
        found = theirs(torch.tensor(source), decoder_input_ids=torch.tensor(tokens), output_attentions=True)
    ours = model.stepper.attention(tokens, model.stepper.start(source))
    np.testing.assert_allclose(ours, torch.stack(found.cross_attentions, 1), atol=1e-4)


def test_a_bundles_config_cannot_name_code_to_run(made, tmp_path):
    bundle = Bundle.open(made("llama")[1])
    config = bundle.manifest.settings.model
    named = {"auto_map": {"AutoModelForCausalLM": "ours.Model"}, "_attn_implementation_internal": "some/kernel"}
    settings = replace(bundle.manifest.settings, model=replace(config, transformers=config.transformers | named))
    network = in_torch(replace(bundle, manifest=replace(bundle.manifest, settings=settings))).network._network
    assert network.model.config._attn_implementation == "eager"
    assert "ours.Model" not in json.dumps(network.model.config.to_dict())
