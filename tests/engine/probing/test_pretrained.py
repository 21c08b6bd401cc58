"""Each view of a transformers model against transformers itself, captum and a zeroed weight.

The real models are tested where SEQDECK_PULLED names the folder that they were pulled to, and transformers has them
in its cache (HF_HUB_OFFLINE=1).
"""

import os
from pathlib import Path

import numpy as np
import pytest
import torch
from captum.attr import FeatureAblation, InputXGradient

from seqdeck.engine.errors import UsageError
from seqdeck.engine.probing.views import probe
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.runtime.loading import load
from seqdeck.workflows.probe import ablated, subject_of
from tests.support.pretrained import SEQ2SEQ, TAGGERS, Reference, auto_class, converted, save_random

TEXT, TARGET = "Maria Quispe works in Lima", " for the dog"
# For the first layer, the matrix that takes the heads' outputs, and the axis that they lie along; then the last norm.
PARTS = {
    "gpt2": ("transformer.h.0.attn.c_proj", 0, "transformer.ln_f"),
    "llama": ("model.layers.0.self_attn.o_proj", 1, "model.norm"),
    "gemma3_text": ("model.layers.0.self_attn.o_proj", 1, "model.norm"),
    "gpt_neox": ("gpt_neox.layers.0.attention.dense", 1, "gpt_neox.final_layer_norm"),
    "t5": ("decoder.block.0.layer.1.EncDecAttention.o", 1, "decoder.final_layer_norm"),
    "marian": ("model.decoder.layers.0.encoder_attn.out_proj", 1, ""),
    "bart": ("model.decoder.layers.0.encoder_attn.out_proj", 1, ""),
    "bert": ("bert.encoder.layer.0.attention.output.dense", 1, ""),
    "distilbert": ("distilbert.transformer.layer.0.attention.out_lin", 1, ""),
}
REAL = {"openai-community/gpt2": "gpt2", "google-t5/t5-small": "t5", "dslim/bert-base-NER": "bert"}
QUICK = ("gpt2",)


class Case:
    """A model as we probe it, and as transformers runs it on the same ids."""

    def __init__(self, kind, source, bundle):
        self.kind, self.subject = kind, subject_of(load(bundle, "cpu", 1))
        reference = Reference(source, auto_class(kind))
        self.model = reference.model.requires_grad_(False)
        self.model.set_attn_implementation("eager")
        self.target = None if kind in TAGGERS else TARGET
        self.written = self.view("probs").ids
        if kind in TAGGERS:
            encoded = reference.tokenizer(TEXT.split(), is_split_into_words=True)
            self.ids, self.owners = encoded.input_ids, [-1 if one is None else one for one in encoded.word_ids()]
            self.chose = [self.owners.index(word) for word in range(len(self.written))]
        else:
            self.ids = reference.tokenizer(self.subject.model.tokenizer.processing.prefix + TEXT).input_ids
            self.owners, self.chose = list(range(len(self.ids))), slice(-len(self.written), None)
        self.more = {}
        if kind in SEQ2SEQ:
            fed = [*self.subject.model.tokenizer.special.start, *self.written[:-1]]
            self.more = {"decoder_input_ids": torch.tensor([fed])}
        elif kind not in TAGGERS:
            self.ids, self.owners = self.ids + self.written[:-1], self.owners + [-1] * (len(self.written) - 1)

    def view(self, which, **more):
        return probe(self.subject, which, TEXT, target=self.target, **more)

    def run(self, **more):
        return self.model(input_ids=torch.tensor([self.ids]), **self.more, **more)

    def of_written(self, logits):
        return logits[0, self.chose].log_softmax(-1)[range(len(self.written)), self.written]


@pytest.fixture(
    scope="module",
    params=[*QUICK, *(pytest.param(one, marks=pytest.mark.models) for one in [*PARTS, *REAL] if one not in QUICK)],
)
def case(request, tmp_path_factory):
    folder, kind = tmp_path_factory.mktemp("probed"), REAL.get(request.param, request.param)
    if request.param in REAL:
        if not (pulled := os.environ.get("SEQDECK_PULLED")):
            pytest.skip("SEQDECK_PULLED does not name a folder of pulled models")
        return Case(kind, request.param, Bundle.open(Path(pulled, request.param.partition("/")[2])))
    source = save_random(kind, folder / "source", **({"final_logit_softcapping": 2.0} if "gemma" in kind else {}))
    converted(source, folder / "bundle")
    return Case(kind, source, Bundle.open(folder / "bundle"))


def test_tokens_and_probs_are_those_of_transformers(case):
    ids = probe(case.subject, "tokens", TEXT).ids
    assert ids == case.ids[: len(ids)] and len(ids) > max(case.owners)
    np.testing.assert_allclose(np.log(case.view("probs").values), case.of_written(case.run().logits), atol=2e-3)


def test_why_is_what_captum_finds(case):
    def log_probs(vectors):
        return case.of_written(case.model(inputs_embeds=vectors, **case.more).logits)[None]

    vectors = case.model.get_input_embeddings()(torch.tensor([case.ids])).requires_grad_()
    owners, at = torch.tensor(case.owners), len(case.written) - 1
    inputs = [(owners == one).nonzero()[:, 0] for one in range(max(case.owners) + 1)]
    theirs = FeatureAblation(log_probs).attribute(vectors, 0, at, feature_mask=(owners + 1)[None, :, None])[0, :, 0]
    np.testing.assert_allclose(case.view("why").values[at], [theirs[one[0]].item() for one in inputs], atol=2e-3)
    theirs = InputXGradient(log_probs).attribute(vectors, at)[0].sum(-1)
    ours = case.view("why", method="gradient").values[at]
    np.testing.assert_allclose(ours, [theirs[one].sum().item() for one in inputs], atol=2e-3, rtol=1e-3)


def test_the_lens_reads_transformers_hidden_states(case):
    output, model = case.run(output_hidden_states=True), case.model
    found, norm = case.view("lens"), PARTS[case.kind][2]
    states = (output.decoder_hidden_states if case.kind in SEQ2SEQ else output.hidden_states)[1:-1]
    for ours, state in zip(found.values[:-1], states, strict=True):
        state = model.get_submodule(norm)(state) if norm else state
        if case.kind == "t5":
            state = state * model.config.d_model**-0.5
        logits = model.classifier(state) if case.kind in TAGGERS else model.get_output_embeddings()(state)
        logits = logits + getattr(model, "final_logits_bias", 0)
        logits = 2 * (logits / 2).tanh() if "gemma" in case.kind else logits
        np.testing.assert_allclose(ours, case.of_written(logits).exp(), rtol=5e-3, atol=1e-7)
    np.testing.assert_allclose(found.values[-1], case.of_written(output.logits).exp(), rtol=5e-3, atol=1e-7)


def test_attention_is_transformers_own(case):
    output = case.run(output_attentions=True)
    kinds = ("cross", "encoder", "decoder") if case.kind in SEQ2SEQ else (None,)
    for kind in kinds:
        found = case.view("attention", method=kind)
        theirs = torch.cat(getattr(output, f"{kind}_attentions" if kind else "attentions"))
        assert found.values.shape[2:] == (len(found.tokens), len(found.source_tokens))
        np.testing.assert_allclose(found.values, theirs[:, :, -len(found.tokens) :], atol=1e-3)


def test_a_head_that_is_taken_out_is_one_whose_weights_are_zero(case):
    (name, axis, _), found = PARTS[case.kind], case.view("heads")
    weight, whole = case.model.get_submodule(name).weight, case.of_written(case.run().logits)
    own = weight.chunk(found.values.shape[1], axis)[1]
    kept = own.clone()
    own.zero_()
    without = case.of_written(case.run().logits)
    own.copy_(kept)
    assert found.values[0, 1] == pytest.approx((whole - without).sum().item(), abs=3e-3)
    target = case.target or case.view("probs").output
    ours = probe(ablated(case.subject, [(1, 2)]), "probs", TEXT, target=target)
    np.testing.assert_allclose(np.log(ours.values), without, atol=2e-3)


def test_neighbours_are_the_nearest_rows_of_the_table(case):
    found = probe(case.subject, "neighbours", "works")
    table = torch.nn.functional.normalize(case.model.get_input_embeddings().weight, dim=1)
    cosines = table @ table[found.ids[-1]]
    cosines[found.ids[-1]] = -1
    assert found.values[-1, 0] <= cosines.max() + 1e-5
    assert all(np.isclose(cosines.topk(16).values, one, atol=1e-5).any() for one in found.values[-1])


def test_info_counts_each_parameter_once(case):
    assert probe(case.subject, "info").details["parameters"] == sum(one.numel() for one in case.model.parameters())


def test_a_text_past_the_context_is_cut_into_tokens_but_not_answered(case):
    long = "dog and " * case.subject.model.tokenizer.context
    assert len(probe(case.subject, "tokens", long).ids) > case.subject.model.tokenizer.context
    if case.kind not in TAGGERS:
        with pytest.raises(UsageError, match="has room for"):
            probe(case.subject, "why", TEXT, target=long)
