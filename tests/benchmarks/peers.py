"""The engines that users would pick instead, given our own weights where they can take them."""

import importlib.util
import json
import tempfile
import zipfile
from pathlib import Path

import ctranslate2
import numpy as np
from ctranslate2 import specs

from seqdeck.engine.storage import data_home
from seqdeck.export.bundle.bundle import Bundle
from tests.support.models import in_torch, shipped

_SHAPE = {"rms_norm": True, "rotary_dim": 0, "rotary_interleave": False, "multi_query_attention": True}


def _fill(spec, stack, table):
    def array(layer):
        return layer.weight.detach().numpy().copy()

    def attention(own, theirs, *names):
        theirs.layer_norm.gamma = array(own.norm)
        for linear, name in zip(theirs.linear, names, strict=True):
            linear.weight = array(getattr(own, name))

    for block, layer in zip(stack.blocks, spec.layer, strict=True):
        attention(block.attention, layer.self_attention, "project", "out")
        if block.cross is not None:
            attention(block.cross, layer.attention, "ask", "project", "out")
        layer.ffn.layer_norm.gamma = array(block.feed_forward.norm)
        layer.ffn.linear_0.weight = array(block.feed_forward.up)
        layer.ffn.linear_1.weight = array(block.feed_forward.down)
    spec.layer_norm.gamma = array(stack.norm)
    if isinstance(spec, specs.TransformerDecoderSpec):
        spec.embeddings.weight = spec.projection.weight = array(table)
    else:
        spec.embeddings[0].weight = array(table)
        spec.position_encodings.encodings = np.zeros((2048, table.weight.shape[1]), np.float32)
    return spec


def pieces(task):
    return shipped(task).tokenizer._processor


def converted(task, device):
    """A new folder with the shipped model, in int8 for a CPU and in fp16 for CUDA."""
    network, tokens = in_torch(Bundle.find(task)).network._network, pieces(task)
    vocabulary, heads = tokens.id_to_piece(list(range(len(tokens)))), network.decoder.blocks[0].attention.heads
    crosses = task == "translate"
    decoder = specs.TransformerDecoderSpec(len(network.decoder.blocks), heads, with_encoder_attention=crosses, **_SHAPE)
    _fill(decoder, network.decoder, network.embedding)
    if crosses:
        encoder = specs.TransformerEncoderSpec(len(network.encoder.blocks), heads, **_SHAPE)
        spec = specs.TransformerSpec(_fill(encoder, network.encoder, network.embedding), decoder)
        spec.register_source_vocabulary(vocabulary)
        spec.register_target_vocabulary(vocabulary)
        spec.config.add_source_eos = True
    else:
        spec = specs.TransformerDecoderModelSpec(decoder)
        spec.register_vocabulary(vocabulary)
    spec.config.layer_norm_epsilon = 1e-6
    spec.validate()
    spec.optimize(quantization="int8" if device == "cpu" else "float16")
    spec.save(folder := tempfile.mkdtemp(prefix=task, dir="."))
    return folder


def engines(folder, device, threads):
    """With the threads on one batch, and with a batch each."""
    kind = ctranslate2.Translator if "translate" in Path(folder).name else ctranslate2.Generator
    shares = {(threads, 1), (1, threads)}
    return [kind(folder, device=device, intra_threads=intra, inter_threads=inter) for intra, inter in shares]


def streamed(engine, tokens, prompt, length=200):
    how = {"min_length": length, "max_length": length, "sampling_topk": 0, "sampling_temperature": 0.7}
    for found in engine.generate_tokens(["<s>", *tokens.encode(prompt, out_type=str)], **how):
        yield found.token


def spacy_tagger():
    """Only the parts of `en_core_web_sm` that tag; None where it is not installed."""
    if importlib.util.find_spec("en_core_web_sm"):
        return importlib.import_module("en_core_web_sm").load(enable=["tok2vec", "tagger"])
    return None


def perceptron():
    """NLTK's pretrained tagger, from `nltk_data/taggers/averaged_perceptron_tagger_eng.zip` under SEQDECK_DATA."""
    from nltk.tag import PerceptronTagger

    name, tagger = "averaged_perceptron_tagger_eng", PerceptronTagger(load=False)
    with zipfile.ZipFile(data_home() / "nltk_data" / "taggers" / f"{name}.zip") as archive:
        parts = [json.loads(archive.read(f"{name}/{name}.{part}.json")) for part in ("weights", "tagdict", "classes")]
    tagger.model.weights, tagger.tagdict, tagger.model.classes = parts[0], parts[1], set(parts[2])
    return tagger
