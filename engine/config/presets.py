"""Every preset. The classic ones keep the shapes and the training of the teaching models that they are named for."""

from dataclasses import replace
from typing import TypeVar

from seqdeck.engine.config.families import (
    AttentionalConfig,
    CharHybridConfig,
    CnnTaggerConfig,
    DecoderOnlyConfig,
    EncoderDecoderConfig,
    RnnLmConfig,
    RnnSeq2SeqConfig,
    RnnTaggerConfig,
    WindowLmConfig,
    WindowTaggerConfig,
)
from seqdeck.engine.config.settings import Budget, FeatureTraining, Preset, Settings, SubwordTraining, Training

_AnyTraining = TypeVar("_AnyTraining", bound=Training)


def _tiny(corpus: str, settings: Settings) -> Preset:
    return Preset(name="tiny", about="for tests", corpus=corpus, budget=Budget(steps=50), settings=settings)


def _quick(training: _AnyTraining, *, valid_examples: int) -> _AnyTraining:
    quick = replace(training, batch_tokens=500, learning_rate=0.01, warmup=5, averaging=0.0)
    return replace(quick, validations=2, valid_examples=valid_examples)


def _large(about: str, corpus: str, settings: Settings, *, epochs: int) -> Preset:
    """For a GPU and up to an hour."""
    settings = replace(settings, training=replace(settings.training, validations=20))
    return Preset(name="large", about=about, corpus=corpus, budget=Budget(minutes=60, epochs=epochs), settings=settings)


# Plain Adam at a constant rate.
_ADAM = Training(optimizer="adamw", learning_rate=1e-3, weight_decay=0.0, clip=0.0, warmup=0, cooldown=0.0)

# Told its position from the end, a source character need only be matched with the same position of the output.
_REVERSER = EncoderDecoderConfig(
    width=64,
    heads=2,
    feed_forward=64,
    encoder_layers=1,
    decoder_layers=1,
    dropout=0.0,
    positions=64,
    count_from_end=True,
)
_REVERSING = Training(
    batch_tokens=2500,
    learning_rate=0.012,
    momentum=0.9,
    weight_decay=0.3,
    clip=0.2,
    warmup=20,
    averaging=0.1,
    validations=5,
)
REVERSE = (
    Preset(
        name="default",
        about="a transformer with one layer on each side",
        corpus="strings",
        budget=Budget(minutes=0.3, steps=3000),
        settings=Settings(model=_REVERSER, tokens="characters", training=_REVERSING),
    ),
    _large(
        "the same, for up to 256 characters",
        "long-strings",
        Settings(
            model=replace(_REVERSER, positions=260),
            tokens="characters",
            training=replace(_REVERSING, batch_tokens=6000, weight_decay=0.1, averaging=0.0),
        ),
        epochs=2,
    ),
    _tiny(
        "strings",
        Settings(
            model=replace(_REVERSER, width=32), tokens="characters", training=_quick(_REVERSING, valid_examples=40)
        ),
    ),
    Preset(
        name="gru",
        about="one GRU encodes and another decodes, with no attention",
        corpus="wordnet",
        budget=Budget(epochs=35),  # of distinct words: as many steps as 10 over WordNet's words with their repeats
        settings=Settings(
            model=RnnSeq2SeqConfig(
                cell="gru", embedding=0, width=128, layers=1, dropout=0.0, reverse_source=False, teacher_forcing=1.0
            ),
            tokens="characters",
            training=replace(_ADAM, batch_tokens=1300, clip=1.0, cooldown=0.3),
        ),
    ),
)

_TRANSLATOR = EncoderDecoderConfig(
    width=192,
    heads=4,
    feed_forward=448,
    encoder_layers=3,
    decoder_layers=2,
    dropout=0.1,
    positions=0,
    count_from_end=False,
)
_TRANSLATING = SubwordTraining(
    momentum=0.9,
    weight_decay=0.25,
    label_smoothing=0.1,
    splitting=0.04,
    plain_epochs=1,
    averaging=0.1,
    validations=6,
    valid_examples=1000,
)
_WORDS = {"source_language": "auto", "target_language": "auto", "min_count": 2}
_PLATEAU = replace(_ADAM, batch_tokens=1000, clip=5.0, schedule="plateau", validations=60)
TRANSLATE = (
    Preset(
        name="default",
        about="a transformer of 3 encoder and 2 decoder layers, on subwords",
        corpus="multi30k",
        budget=Budget(minutes=5, epochs=60),
        settings=Settings(model=_TRANSLATOR, tokens="subwords", tokenizer={"vocabulary": 4000}, training=_TRANSLATING),
    ),
    _large(
        "6 encoder and 3 decoder layers, of width 256",
        "mixed",
        Settings(
            model=replace(_TRANSLATOR, width=256, feed_forward=1024, encoder_layers=6, decoder_layers=3, dropout=0.2),
            tokens="subwords",
            tokenizer={"vocabulary": 8000},
            training=replace(_TRANSLATING, batch_tokens=16000, weight_decay=0.1, consistency=1.0, valid_examples=2000),
        ),
        epochs=60,
    ),
    _tiny(
        "multi30k",
        Settings(
            model=replace(_TRANSLATOR, width=32, heads=2, feed_forward=64, encoder_layers=1, decoder_layers=1),
            tokens="subwords",
            tokenizer={"vocabulary": 600},
            training=_quick(_TRANSLATING, valid_examples=20),
        ),
    ),
    Preset(
        name="lstm",
        about="two LSTM layers a side, the source read backwards, no attention",
        corpus="multi30k",
        budget=Budget(epochs=25),
        settings=Settings(
            model=RnnSeq2SeqConfig(
                cell="lstm", embedding=256, width=512, layers=2, dropout=0.5, reverse_source=True, teacher_forcing=0.5
            ),
            tokens="words",
            tokenizer=_WORDS,
            training=replace(_ADAM, batch_tokens=2000, clip=10.0, validations=25),
        ),
    ),
    Preset(
        name="attention",
        about="a bidirectional LSTM, attention and input feeding",
        corpus="multi30k",
        budget=Budget(epochs=30),
        settings=Settings(
            model=AttentionalConfig(cell="lstm", embedding=256, width=256, dropout=0.3),
            tokens="words",
            tokenizer=_WORDS,
            training=_PLATEAU,
        ),
    ),
    Preset(
        name="char-hybrid",
        about="as attention, on words built from characters; spells unknown words",
        corpus="multi30k",
        budget=Budget(epochs=30),
        settings=Settings(
            model=CharHybridConfig(
                cell="lstm", embedding=256, width=256, dropout=0.3, character_embedding=50, kernel=5
            ),
            tokens="spelt-words",
            tokenizer=_WORDS,
            # Under Adam it takes several epochs to begin to read its source.
            training=replace(_PLATEAU, optimizer="muon", learning_rate=3e-3, batch_tokens=1500),
        ),
    ),
)

_LANGUAGE_MODEL = DecoderOnlyConfig(width=192, heads=4, feed_forward=704, layers=4, context=128, dropout=0.1)
# It reads under one epoch and is bound by its products, so regularisers and averaging have nothing to give.
_WRITING = Training(batch_tokens=3400, momentum=0.9, cooldown=0.7, plain_epochs=2, validations=8, valid_examples=100)
CONTINUE = (
    Preset(
        name="default",
        about="a causal transformer of 4 layers, on subwords",
        corpus="arxiv",
        budget=Budget(minutes=5, epochs=20),
        settings=Settings(model=_LANGUAGE_MODEL, tokens="subwords", tokenizer={"vocabulary": 4096}, training=_WRITING),
    ),
    _large(
        "8 layers, of width 256",
        "arxiv",
        Settings(
            model=replace(_LANGUAGE_MODEL, width=256, feed_forward=1024, layers=8, context=256),
            tokens="subwords",
            tokenizer={"vocabulary": 4096},
            training=replace(_WRITING, batch_tokens=32000, averaging=0.1, valid_examples=500),
        ),
        epochs=30,
    ),
    _tiny(
        "arxiv",
        Settings(
            model=replace(_LANGUAGE_MODEL, width=32, heads=2, feed_forward=96, layers=2, context=32),
            tokens="subwords",
            tokenizer={"vocabulary": 600},
            training=_quick(_WRITING, valid_examples=10),
        ),
    ),
    Preset(
        name="window",
        about="a causal convolution over the last 8 characters",
        corpus="arxiv",
        budget=Budget(steps=5000),
        settings=Settings(
            model=WindowLmConfig(embedding=16, width=64, kernel=8, layers=1, dilation=1, dropout=0.0),
            tokens="characters",
            tokenizer={"cut": 512},
            training=replace(_ADAM, batch_tokens=256 * 514, learning_rate=5e-3, valid_examples=100),
        ),
    ),
    Preset(
        name="lstm",
        about="an LSTM over characters",
        corpus="arxiv",
        budget=Budget(steps=5000),
        settings=Settings(
            model=RnnLmConfig(cell="lstm", embedding=16, width=256, layers=1, dropout=0.0),
            tokens="characters",
            tokenizer={"cut": 512},
            training=replace(_ADAM, batch_tokens=64 * 514, learning_rate=5e-3, clip=1.0, valid_examples=100),
        ),
    ),
)


def _classic_tagger(name: str, about: str, model: RnnTaggerConfig | CnnTaggerConfig, *, epochs: int) -> Preset:
    training = replace(_ADAM, batch_tokens=1000, learning_rate=2e-3, clip=5.0, valid_examples=3000)
    settings = Settings(model=model, tokens="word-ids", tokenizer={"min_count": 2}, training=training)
    return Preset(name=name, about=about, corpus="brown", budget=Budget(epochs=epochs), settings=settings)


_TAGGER = WindowTaggerConfig(embedding=64, width=128, layers=4, dropout=0.2, feature_dropout=0.2)
_FEATURES = {"shared_by": 2, "wordnet": False}
_TAGGING = FeatureTraining(
    batch_tokens=4000, learning_rate=8e-3, momentum=0.9, warmup=30, plain_epochs=1, validations=5, valid_examples=3000
)
TAG = (
    Preset(
        name="default",
        about="4 residual convolutions over words, shapes and affixes",
        corpus="brown",
        budget=Budget(minutes=0.6, epochs=20),
        settings=Settings(model=_TAGGER, tokens="word-features", tokenizer=_FEATURES, training=_TAGGING),
    ),
    _large(
        "the same, told by WordNet what each word may be",
        "brown-web",
        Settings(
            model=replace(_TAGGER, feature_dropout=0.15),
            tokens="word-features",
            tokenizer=_FEATURES | {"wordnet": True},
            training=replace(_TAGGING, hiding=4.0, weight_decay=0.2, averaging=0.1, valid_examples=12000),
        ),
        epochs=16,
    ),
    _tiny(
        "brown",
        Settings(
            model=replace(_TAGGER, embedding=16, width=32, layers=2),
            tokens="word-features",
            tokenizer=_FEATURES,
            training=_quick(_TAGGING, valid_examples=100),
        ),
    ),
    _classic_tagger(
        "lstm",
        "two LSTM layers, left to right",
        RnnTaggerConfig(cell="lstm", embedding=100, width=256, layers=2, bidirectional=False, dropout=0.5),
        epochs=10,
    ),
    _classic_tagger(
        "bilstm",
        "an LSTM each way",
        RnnTaggerConfig(cell="lstm", embedding=100, width=128, layers=1, bidirectional=True, dropout=0.0),
        epochs=5,
    ),
    _classic_tagger(
        "cnn",
        "one convolution over three words",
        CnnTaggerConfig(embedding=100, width=100, kernel=3, dropout=0.0),
        epochs=10,
    ),
)
