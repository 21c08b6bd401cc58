"""The sizes of each family of model. Its network is in the file of `models/families/` that `family` names."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar, Self

from seqdeck.engine.config.checks import require
from seqdeck.engine.errors import unknown
from seqdeck.engine.tokenizers.words import WORD_LENGTH

MOST_PARAMETERS = 500_000_000  # 2 GB as fp32, and four times that in training
_MOST_LAYERS = 128
_WIDEST_WINDOW = 1024
_FEW_TOKENS = 100  # stands for a vocabulary that is not known yet
_GATES = {"rnn": 1, "gru": 3, "lstm": 4}


@dataclass(frozen=True, kw_only=True)
class ModelConfig(ABC):
    family: ClassVar[str]
    may_be_zero: ClassVar[tuple[str, ...]] = ()

    width: int
    dropout: float

    @property
    def search_defaults(self) -> dict[str, Any] | None:
        """Fields of `Options`, if the model brings its own."""
        return None

    def flat(self) -> dict[str, Any]:
        """What `--set` reaches of it."""
        return asdict(self)

    def with_values(self, values: dict[str, Any]) -> Self:
        return replace(self, **{key: values[key] for key in self.flat()})

    @abstractmethod
    def parameters(self, source: int, target: int) -> int:
        """About how many the network has, with vocabularies of those sizes. Biases and norms are left out."""

    def check(self) -> None:
        """Refuse sizes that no network can have. Loading does not, so that a run that failed on them still opens."""
        for name, value in asdict(self).items():
            if name.endswith("dropout"):
                require(0 <= value < 1, f"{name} must be below 1")
            elif type(value) is int and name not in self.may_be_zero:
                require(value >= 1, f"{name} must be at least 1")
            if name.endswith("layers"):
                require(value <= _MOST_LAYERS, f"{name} must be at most {_MOST_LAYERS}")
            if name == "cell" and value not in _GATES:
                raise unknown("cell", value, _GATES)
        self._check_family()
        require(
            self.parameters(_FEW_TOKENS, _FEW_TOKENS) <= MOST_PARAMETERS,
            f"That model would have over {MOST_PARAMETERS:,} parameters, which is the limit. Lower its sizes",
        )

    def _check_family(self) -> None:  # noqa: B027
        """The rules that only some families have."""


def _recurrent(cell: str, inputs: int, width: int, layers: int = 1, directions: int = 1) -> int:
    """The parameters of a stack of recurrent layers."""
    read = inputs + (layers - 1) * directions * width
    return _GATES[cell] * directions * width * (read + layers * width)


@dataclass(frozen=True, kw_only=True)
class TransformerConfig(ModelConfig):
    heads: int
    feed_forward: int

    def _check_family(self) -> None:
        require(self.width % (2 * self.heads) == 0, f"width must be a multiple of twice the heads, {2 * self.heads}")

    def _block(self, attentions: int) -> int:
        """The parameters of one layer. Its heads share their keys and values."""
        return 2 * self.width * (attentions * (self.width + self.width // self.heads) + self.feed_forward)


@dataclass(frozen=True, kw_only=True)
class EncoderDecoderConfig(TransformerConfig):
    family = "encoder_decoder"
    may_be_zero = ("positions",)

    encoder_layers: int
    decoder_layers: int
    positions: int  # learnt absolute positions, on top of the rotary ones; later ones share the last, and 0 is none
    count_from_end: bool  # whether the source's absolute positions run backwards

    def parameters(self, source: int, target: int) -> int:
        blocks = self.encoder_layers * self._block(1) + self.decoder_layers * self._block(2)
        return (target + 2 * self.positions) * self.width + blocks


@dataclass(frozen=True, kw_only=True)
class DecoderOnlyConfig(TransformerConfig):
    family = "decoder_only"

    layers: int
    context: int  # the tokens in a training row, and so how far back attention reaches

    def _check_family(self) -> None:
        super()._check_family()
        require(8 <= self.context <= 1000, "context must be from 8 to 1,000")

    def parameters(self, source: int, target: int) -> int:
        return target * self.width + self.layers * self._block(1)


@dataclass(frozen=True, kw_only=True)
class RnnSeq2SeqConfig(ModelConfig):
    family = "rnn_seq2seq"
    may_be_zero = ("embedding",)

    cell: str
    embedding: int  # 0 is one-hot
    layers: int
    reverse_source: bool
    teacher_forcing: float  # how often training feeds the gold token and not the model's own

    def _check_family(self) -> None:
        require(self.teacher_forcing <= 1, "teacher_forcing must be from 0 to 1")

    def parameters(self, source: int, target: int) -> int:
        stacks = sum(_recurrent(self.cell, self.embedding or n, self.width, self.layers) for n in (source, target))
        return (source + target) * self.embedding + stacks + target * self.width


@dataclass(frozen=True, kw_only=True)
class AttentionalConfig(ModelConfig):
    family = "attentional"

    cell: str
    embedding: int

    def parameters(self, source: int, target: int) -> int:
        encoder = _recurrent(self.cell, self.embedding, self.width, directions=2)
        decoder = _recurrent(self.cell, self.embedding + self.width, self.width)
        attention = (9 if self.cell == "lstm" else 7) * self.width**2  # with the bridges from encoder to decoder
        return self._embeddings(source, target) + encoder + decoder + attention + target * self.width

    def _embeddings(self, source: int, target: int) -> int:
        return (source + target) * self.embedding


@dataclass(frozen=True, kw_only=True)
class CharHybridConfig(AttentionalConfig):
    family = "char_hybrid"

    character_embedding: int
    kernel: int

    def _check_family(self) -> None:
        require(self.kernel <= WORD_LENGTH, f"kernel must be at most {WORD_LENGTH}")

    def parameters(self, source: int, target: int) -> int:
        speller = _recurrent(self.cell, self.character_embedding, self.width)
        return super().parameters(source, target) + speller + source * (self.character_embedding + self.width)

    def _embeddings(self, source: int, target: int) -> int:
        """The source's vocabulary is the characters, which both sides read."""
        return 2 * (self.character_embedding * (source + self.kernel * self.embedding) + 2 * self.embedding**2)


@dataclass(frozen=True, kw_only=True)
class WindowLmConfig(ModelConfig):
    family = "window_lm"

    embedding: int
    kernel: int
    layers: int
    dilation: int  # each layer's taps are this many times further apart than those of the one below

    def _check_family(self) -> None:
        require(self.kernel >= 2, "kernel must be at least 2")
        reach = self.kernel * self.dilation ** (self.layers - 1)
        require(self.layers <= 32 and reach <= _WIDEST_WINDOW, "The window is too wide")

    def parameters(self, source: int, target: int) -> int:
        convolutions = self.kernel * self.width * (self.embedding + (self.layers - 1) * self.width)
        return source * self.embedding + convolutions + target * self.width


@dataclass(frozen=True, kw_only=True)
class RnnLmConfig(ModelConfig):
    family = "recurrent_lm"

    cell: str
    embedding: int
    layers: int

    def parameters(self, source: int, target: int) -> int:
        stack = _recurrent(self.cell, self.embedding, self.width, self.layers)
        return source * self.embedding + stack + target * self.width


@dataclass(frozen=True, kw_only=True)
class WindowTaggerConfig(ModelConfig):
    family = "window_tagger"

    embedding: int
    layers: int
    feature_dropout: float  # hides features as if they were unknown, which is how unseen words are learnt

    def parameters(self, source: int, target: int) -> int:
        return source * self.embedding + self.width * (self.embedding + 3 * self.layers * self.width + target)


@dataclass(frozen=True, kw_only=True)
class RnnTaggerConfig(ModelConfig):
    family = "recurrent_tagger"

    cell: str
    embedding: int
    layers: int
    bidirectional: bool

    def parameters(self, source: int, target: int) -> int:
        directions = 2 if self.bidirectional else 1
        stack = _recurrent(self.cell, self.embedding, self.width, self.layers, directions)
        return source * self.embedding + stack + target * directions * self.width


@dataclass(frozen=True, kw_only=True)
class CnnTaggerConfig(ModelConfig):
    family = "cnn_tagger"

    embedding: int
    kernel: int

    def _check_family(self) -> None:
        require(self.kernel <= _WIDEST_WINDOW, "The window is too wide")

    def parameters(self, source: int, target: int) -> int:
        return source * self.embedding + self.width * (self.kernel * self.embedding + target)


@dataclass(frozen=True, kw_only=True)
class PretrainedConfig(ModelConfig):
    """A model of transformers. `dropout` is for fine-tuning, and applies wherever the architecture has dropout."""

    task: ClassVar[str]

    size: int  # its parameters
    transformers: dict[str, Any] = field(repr=False)  # its config.json
    tied: dict[str, str] = field(default_factory=dict)  # the weights that are another one under a second name
    search: dict[str, Any] = field(default_factory=dict)  # its generation defaults, as fields of `Options`

    def flat(self) -> dict[str, Any]:
        return {"dropout": self.dropout}

    @property
    def search_defaults(self) -> dict[str, Any]:
        return self.search

    def parameters(self, source: int, target: int) -> int:
        return self.size

    def check(self) -> None:
        require(0 <= self.dropout < 1, "dropout must be below 1")


class CausalConfig(PretrainedConfig):
    family = "pretrained_causal"
    task = "continue"


class Seq2SeqConfig(PretrainedConfig):
    family = "pretrained_seq2seq"
    task = "translate"


class TokenClassifierConfig(PretrainedConfig):
    family = "pretrained_tagger"
    task = "tag"


@dataclass(frozen=True, kw_only=True)
class OwnConfig(ModelConfig):
    """A user's class, whose settings are the keywords of its constructor."""

    family = "own_seq2seq"

    name: str  # MODULE:CLASS
    arguments: dict[str, Any]
    width: int = 0
    dropout: float = 0.0

    def flat(self) -> dict[str, Any]:
        return dict(self.arguments)

    def with_values(self, values: dict[str, Any]) -> Self:
        return replace(self, arguments={key: values[key] for key in self.arguments})

    def parameters(self, source: int, target: int) -> int:
        return 0  # only building it would tell

    def check(self) -> None:
        self._check_family()


class OwnLmConfig(OwnConfig):
    family = "own_lm"

    @property
    def context(self) -> int:
        return int(self.arguments["context"])

    def _check_family(self) -> None:
        require(8 <= self.context <= 1000, "context must be from 8 to 1,000")


class OwnTaggerConfig(OwnConfig):
    family = "own_tagger"


def context_of(model: ModelConfig) -> int | None:
    """The tokens in a row of training, for a language model that sets them."""
    return model.context if isinstance(model, DecoderOnlyConfig | OwnLmConfig) else None


FAMILIES: dict[str, type[ModelConfig]] = {
    config.family: config
    for config in (
        EncoderDecoderConfig,
        DecoderOnlyConfig,
        RnnSeq2SeqConfig,
        AttentionalConfig,
        CharHybridConfig,
        WindowLmConfig,
        RnnLmConfig,
        WindowTaggerConfig,
        RnnTaggerConfig,
        CnnTaggerConfig,
        OwnConfig,
        OwnLmConfig,
        OwnTaggerConfig,
        CausalConfig,
        Seq2SeqConfig,
        TokenClassifierConfig,
    )
}
