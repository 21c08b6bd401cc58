"""The engines that users would pick instead, given our own weights where they can take them."""

import json
import zipfile

import ctranslate2
import numpy as np
from ctranslate2 import specs

from engine.storage import data_home
from export.bundle import Bundle
from tests.support.models import in_torch

_SHAPE = {"rms_norm": True, "rotary_dim": 0, "rotary_interleave": False}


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


def in_ctranslate2(task, folder, *, device, threads):
    """The shipped model as a `Translator` or a `Generator`, in int8 on a CPU and fp16 on CUDA, with its tokenizer."""
    model = in_torch(Bundle.find(task))
    network, pieces = model.network._network, model.tokenizer._processor
    vocabulary, heads = pieces.id_to_piece(list(range(len(pieces)))), network.decoder.shape.heads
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
    (folder := folder / task).mkdir()
    spec.save(str(folder))
    engine = ctranslate2.Translator if crosses else ctranslate2.Generator
    return engine(str(folder), device=device, intra_threads=threads), pieces


def perceptron():
    """NLTK's pretrained tagger, from `nltk_data/taggers/averaged_perceptron_tagger_eng.zip` under SEQDECK_DATA."""
    from nltk.tag import PerceptronTagger

    name, tagger = "averaged_perceptron_tagger_eng", PerceptronTagger(load=False)
    with zipfile.ZipFile(data_home() / "nltk_data" / "taggers" / f"{name}.zip") as archive:
        parts = [json.loads(archive.read(f"{name}/{name}.{part}.json")) for part in ("weights", "tagdict", "classes")]
    tagger.model.weights, tagger.tagdict, tagger.model.classes = parts[0], parts[1], set(parts[2])
    return tagger
