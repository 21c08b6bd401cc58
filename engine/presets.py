"""Every preset. The classic ones keep the shapes and the training of the teaching models that they are named for."""

from dataclasses import replace
from typing import Any

from engine.settings import Budget, Preset, Settings, Training


def _preset(name: str, about: str, corpus: str, budget: Budget, **settings: Any) -> Preset:
    return Preset(name=name, about=about, corpus=corpus, budget=budget, settings=Settings(**settings))


def _tiny(default: Preset, *, valid_examples: int, **sizes: int) -> Preset:
    quick = {
        "batch_tokens": 500,
        "learning_rate": 0.01,
        "warmup": 5,
        "averaging": 0,
        "validations": 2,
        "valid_examples": valid_examples,
    }
    sizes |= {"heads": 2} if "heads" in default.settings.model else {}
    settings = default.settings.changed(f"{key}={value}" for key, value in (quick | sizes).items())
    return replace(default, name="tiny", about="for tests", budget=Budget(steps=50), settings=settings)


def _large(default: Preset, about: str, corpus: str, epochs: int, changes: str) -> Preset:
    """For a GPU and up to an hour."""
    settings = default.settings.changed(["validations=20", *changes.split()])
    return Preset(name="large", about=about, corpus=corpus, budget=Budget(minutes=60, epochs=epochs), settings=settings)


def _adam(**changes: Any) -> Training:
    """Plain Adam at a constant rate."""
    plain = Training(optimizer="adamw", learning_rate=1e-3, weight_decay=0.0, clip=0.0, warmup=0, cooldown=0.0)
    return replace(plain, **changes)


_REVERSER = _preset(
    "default",
    "a transformer with one layer on each side",
    "strings",
    Budget(minutes=0.3, steps=3000),
    family="encoder_decoder",
    model={"width": 64, "heads": 2, "feed_forward": 64, "encoder_layers": 1, "decoder_layers": 1, "dropout": 0.0}
    # Told its place from the end, a source character need only be matched with the same place of the output.
    | {"positions": 64, "count_from_end": True},
    tokens="characters",
    training=Training(
        batch_tokens=2500,
        learning_rate=0.012,
        momentum=0.9,
        weight_decay=0.3,
        clip=0.2,
        warmup=20,
        averaging=0.1,
        validations=5,
    ),
)
REVERSE = (
    _REVERSER,
    _large(
        _REVERSER,
        "the same, for up to 256 characters",
        "long-strings",
        2,
        "positions=260 batch_tokens=6000 weight_decay=0.1 averaging=0",
    ),
    _tiny(_REVERSER, valid_examples=40, width=32, feed_forward=64),
    _preset(
        "gru",
        "one GRU encodes and another decodes, with no attention",
        "wordnet",
        Budget(epochs=35),  # of distinct words: as many steps as 10 over WordNet's words with their repeats
        family="recurrent_pair",
        model={"cell": "gru", "embedding": 0, "width": 128, "layers": 1, "dropout": 0.0}
        | {"reverse_source": False, "teacher_forcing": 1.0},
        tokens="characters",
        training=_adam(batch_tokens=1300, clip=1.0, cooldown=0.3),
    ),
)

_TRANSLATOR = _preset(
    "default",
    "a transformer of 3 encoder and 2 decoder layers, on subwords",
    "multi30k",
    Budget(minutes=5, epochs=60),
    family="encoder_decoder",
    model={"width": 192, "heads": 4, "feed_forward": 448, "encoder_layers": 3, "decoder_layers": 2, "dropout": 0.1}
    | {"positions": 0, "count_from_end": False},
    tokens="subwords",
    tokenizer={"vocabulary": 4000},
    training=Training(
        momentum=0.9,
        weight_decay=0.25,
        label_smoothing=0.1,
        splitting=0.04,
        plain_epochs=1,
        averaging=0.1,
        validations=6,
        valid_examples=1000,
    ),
)
_WORDS = {"source_language": "de", "target_language": "en", "min_count": 2}
_ATTENTIONAL = {"cell": "lstm", "embedding": 256, "width": 256, "dropout": 0.3}
_PLATEAU = _adam(batch_tokens=1000, clip=5.0, schedule="plateau", validations=60)
TRANSLATE = (
    _TRANSLATOR,
    _large(
        _TRANSLATOR,
        "6 encoder and 3 decoder layers, of width 256",
        "mixed",
        60,
        "width=256 feed_forward=1024 encoder_layers=6 decoder_layers=3 vocabulary=8000 "
        "batch_tokens=16000 weight_decay=0.1 dropout=0.2 consistency=1 valid_examples=2000",
    ),
    _tiny(
        _TRANSLATOR, valid_examples=20, width=32, feed_forward=64, encoder_layers=1, decoder_layers=1, vocabulary=600
    ),
    _preset(
        "lstm",
        "two LSTM layers a side, the source read backwards, no attention",
        "multi30k",
        Budget(epochs=25),
        family="recurrent_pair",
        model={"cell": "lstm", "embedding": 256, "width": 512, "layers": 2, "dropout": 0.5}
        | {"reverse_source": True, "teacher_forcing": 0.5},
        tokens="words",
        tokenizer=_WORDS,
        training=_adam(batch_tokens=2000, clip=10.0, validations=25),
    ),
    _preset(
        "attention",
        "a bidirectional LSTM, attention and input feeding",
        "multi30k",
        Budget(epochs=30),
        family="attentional",
        model=_ATTENTIONAL,
        tokens="words",
        tokenizer=_WORDS,
        training=_PLATEAU,
    ),
    _preset(
        "char-hybrid",
        "as attention, on words built from characters; spells unknown words",
        "multi30k",
        Budget(epochs=30),
        family="char_hybrid",
        model=_ATTENTIONAL | {"character_embedding": 50, "kernel": 5},
        tokens="spelt-words",
        tokenizer=_WORDS,
        # Under Adam it takes several epochs to begin to read its source.
        training=replace(_PLATEAU, optimizer="muon", learning_rate=3e-3, batch_tokens=1500),
    ),
)

_WRITER = _preset(
    "default",
    "a causal transformer of 4 layers, on subwords",
    "arxiv",
    Budget(minutes=5, epochs=20),
    family="decoder_only",
    model={"width": 192, "heads": 4, "feed_forward": 704, "layers": 4, "context": 128, "dropout": 0.1},
    tokens="subwords",
    tokenizer={"vocabulary": 4096},
    training=Training(batch_tokens=3400, momentum=0.9, cooldown=0.7, plain_epochs=2, validations=8, valid_examples=100),
)
CONTINUE = (
    _WRITER,
    _large(
        _WRITER,
        "8 layers, of width 256",
        "arxiv",
        30,
        "width=256 feed_forward=1024 layers=8 context=256 batch_tokens=32000 averaging=0.1 valid_examples=500",
    ),
    _tiny(_WRITER, valid_examples=10, width=32, feed_forward=96, layers=2, context=32, vocabulary=600),
    _preset(
        "window",
        "a causal convolution over the last 8 characters",
        "arxiv",
        Budget(steps=5000),
        family="window_writer",
        model={"embedding": 16, "width": 64, "kernel": 8, "layers": 1, "dilation": 1, "dropout": 0.0},
        tokens="characters",
        tokenizer={"cut": 512},
        training=_adam(batch_tokens=256 * 514, learning_rate=5e-3, valid_examples=100),
    ),
    _preset(
        "lstm",
        "an LSTM over characters",
        "arxiv",
        Budget(steps=5000),
        family="recurrent_writer",
        model={"cell": "lstm", "embedding": 16, "width": 256, "layers": 1, "dropout": 0.0},
        tokens="characters",
        tokenizer={"cut": 512},
        training=_adam(batch_tokens=64 * 514, learning_rate=5e-3, clip=1.0, valid_examples=100),
    ),
)

_TAGGER = _preset(
    "default",
    "4 residual convolutions over words, shapes and affixes",
    "brown",
    Budget(minutes=0.6, epochs=20),
    family="window_tagger",
    model={"embedding": 64, "width": 128, "layers": 4, "dropout": 0.2, "feature_dropout": 0.2},
    tokens="word-features",
    tokenizer={"shared_by": 2, "wordnet": False},
    training=Training(
        batch_tokens=4000,
        learning_rate=8e-3,
        momentum=0.9,
        warmup=30,
        plain_epochs=1,
        validations=5,
        valid_examples=3000,
    ),
)


def _classic_tagger(name: str, about: str, epochs: int, family: str, **model: Any) -> Preset:
    return _preset(
        name,
        about,
        "brown",
        Budget(epochs=epochs),
        family=family,
        model={"embedding": 100, **model},
        tokens="word-ids",
        tokenizer={"min_count": 2},
        training=_adam(batch_tokens=1000, learning_rate=2e-3, clip=5.0, valid_examples=3000),
    )


TAG = (
    _TAGGER,
    _large(
        _TAGGER,
        "the same, told by WordNet what each word may be",
        "brown-web",
        16,
        "wordnet=true hiding=4 feature_dropout=0.15 weight_decay=0.2 averaging=0.1 valid_examples=12000",
    ),
    _tiny(_TAGGER, valid_examples=100, embedding=16, width=32, layers=2),
    _classic_tagger(
        "lstm",
        "two LSTM layers, left to right",
        10,
        "recurrent_tagger",
        cell="lstm",
        width=256,
        layers=2,
        bidirectional=False,
        dropout=0.5,
    ),
    _classic_tagger(
        "bilstm",
        "an LSTM each way",
        5,
        "recurrent_tagger",
        cell="lstm",
        width=128,
        layers=1,
        bidirectional=True,
        dropout=0.0,
    ),
    _classic_tagger("cnn", "one convolution over three words", 10, "cnn_tagger", width=100, kernel=3, dropout=0.0),
)
