"""Presets, the settings in them, and how long a run lasts. All of it is plain data."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, Self

from seqdeck.engine.config.checks import require
from seqdeck.engine.config.families import FAMILIES, ModelConfig
from seqdeck.engine.errors import SeqdeckError, unknown

__all__ = ["Budget", "FeatureTraining", "Preset", "Settings", "SubwordTraining", "Training", "Value", "require"]

Value = bool | int | float | str
OPTIMIZERS = ("muon", "adamw", "sgd")
SCHEDULES = ("linear", "one-cycle", "plateau")
_FORMAT_1_FAMILIES = {"recurrent_pair": "rnn_seq2seq", "recurrent_writer": "recurrent_lm", "window_writer": "window_lm"}


@dataclass(frozen=True, kw_only=True)
class Budget:
    """A run ends at the first of the limits that are set."""

    minutes: float | None = None
    steps: int | None = None
    epochs: int | None = None

    def __post_init__(self) -> None:
        for name, limit in self.limits.items():
            require(isinstance(limit, Real if name == "minutes" else Integral), f"{limit!r} is no number of {name}")
            require(0 < limit < math.inf, f"The number of {name} must be above 0")

    def __str__(self) -> str:
        limits = [("seconds", 60 * n) if unit == "minutes" and n < 1 else (unit, n) for unit, n in self.limits.items()]
        return " or ".join(f"{limit:,g} {unit[:-1] if limit == 1 else unit}" for unit, limit in limits)

    @property
    def limits(self) -> dict[str, float]:
        return {name: limit for name, limit in asdict(self).items() if limit is not None}

    def progress(self, *, seconds: float, steps: int, epochs: float) -> float:
        """The share of the run that is done, from 0 to 1."""
        spent = {"minutes": seconds / 60, "steps": steps, "epochs": epochs}
        return min(1.0, max(spent[name] / limit for name, limit in self.limits.items()))


@dataclass(frozen=True, kw_only=True)
class Training:
    batch_tokens: int = 2000  # padding included
    optimizer: str = "muon"  # Muon takes the hidden matrices and leaves the rest to AdamW
    learning_rate: float = 4e-3
    momentum: float = 0.95  # Muon's
    weight_decay: float = 0.1
    clip: float = 1.0  # the largest gradient norm; 0 turns clipping off
    label_smoothing: float = 0.0
    consistency: float = 0.0  # how hard two readings of a row are made to agree; above 0, a step costs twice as much
    plain_epochs: int = 0  # dropout, consistency and splitting wait for this many: a corpus that is large gets none
    averaging: float = 0.0  # what is validated and kept is the weights' mean over about this last share of the steps
    mixing: float = 0.0  # fine-tuning: how far the weights that are kept go from the base's; 0 lets validation choose
    schedule: str = "linear"
    warmup: int = 80  # steps
    cooldown: float = 0.6  # linear: the last share of the run, over which the rate falls to zero
    patience: int = 3  # plateau: validations without a gain before going back to the best checkpoint
    rate_decay: float = 0.5  # plateau: what the rate is then multiplied by
    tries: int = 5  # plateau: after this many such returns the run ends
    cuda_graphs: bool = True  # whether a GPU captures its steps, and replays those that pass a trial
    validations: int = 10
    valid_examples: int = 500

    def __post_init__(self) -> None:
        if self.optimizer not in OPTIMIZERS:
            raise unknown("optimizer", self.optimizer, OPTIMIZERS)
        if self.schedule not in SCHEDULES:
            raise unknown("schedule", self.schedule, SCHEDULES)
        for name in ("batch_tokens", "patience", "tries", "validations", "valid_examples"):
            require(getattr(self, name) >= 1, f"{name} must be at least 1")
        for name in ("label_smoothing", "momentum"):
            require(getattr(self, name) < 1, f"{name} must be below 1")
        for name in ("cooldown", "rate_decay", "averaging", "mixing"):
            require(getattr(self, name) <= 1, f"{name} must be at most 1")


@dataclass(frozen=True, kw_only=True)
class SubwordTraining(Training):
    """For a model that reads a source in subwords."""

    splitting: float = 0.0  # how often a subword of a source is fed as its two halves

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.splitting <= 1, "splitting must be at most 1")


@dataclass(frozen=True, kw_only=True)
class FeatureTraining(Training):
    """For a tagger on word features."""

    hiding: float = 0.0  # a feature that occurs n times is hidden with chance hiding / (hiding + n)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """All that `--set` reaches."""

    family: str = field(init=False)  # the model's, which is stored beside its sizes
    model: ModelConfig
    tokens: str  # the kind of tokenizer, whose `fit` takes `tokenizer`
    tokenizer: Mapping[str, Any] = field(default_factory=dict)
    training: Training

    def __post_init__(self) -> None:
        object.__setattr__(self, "family", self.model.family)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        family, tokens = _FORMAT_1_FAMILIES.get(stored["family"], stored["family"]), stored["tokens"]
        if family not in FAMILIES:
            raise SeqdeckError(f"This seqdeck has no model family {family!r}. Upgrade seqdeck.")
        kind = _kind_of_training(family, tokens)
        unused = {"hiding", "splitting"} - {one.name for one in fields(kind)}  # format 1 stores both for every model
        training = kind(**{key: value for key, value in stored["training"].items() if key not in unused})
        model = FAMILIES[family](**stored["model"])
        return cls(model=model, tokens=tokens, tokenizer=dict(stored["tokenizer"]), training=training)

    def flat(self) -> dict[str, Value]:
        return {**self.model.flat(), **self.tokenizer, **asdict(self.training)}

    def changed(self, assignments: Iterable[str]) -> Self:
        """These settings after `KEY=VALUE` assignments, unless no model could be built or trained with them."""
        values: dict[str, Any] = self.flat()
        for assignment in assignments:
            key, equals, text = (part.strip() for part in assignment.partition("="))
            require(bool(equals), f"A setting is written KEY=VALUE, not {assignment!r}")
            key = key.replace("-", "_")
            if key not in values:
                raise unknown("setting", key, values)
            values[key] = _parse(key, text, like=values[key])
        model = self.model.with_values(values)
        model.check()
        return replace(
            self,
            model=model,
            tokenizer={key: values[key] for key in self.tokenizer},
            training=replace(self.training, **{key: values[key] for key in asdict(self.training)}),
        )

    def for_fine_tuning(self, assignments: Iterable[str]) -> Self:
        """A trained model takes smaller steps, and keeps its shape and its vocabulary."""
        gentle = replace(self.training, learning_rate=self.training.learning_rate / 4, validations=10)
        changed = replace(self, training=gentle).changed(assignments)
        fixed = {**self.model.flat(), **self.tokenizer}
        for key in (key for key in fixed if changed.flat()[key] != fixed[key]):
            require(key.endswith(("dropout", "teacher_forcing")), f"Fine-tuning cannot change {key}")
        return changed


def _kind_of_training(family: str, tokens: str) -> type[Training]:
    if tokens == "word-features":
        return FeatureTraining
    if tokens == "subwords" and family == "encoder_decoder":
        return SubwordTraining
    return Training


def _parse(key: str, text: str, *, like: Value) -> Value:
    if isinstance(like, str):
        return text
    if isinstance(like, bool):
        require(text.lower() in ("true", "false"), f"{key} is true or false, not {text!r}")
        return text.lower() == "true"
    try:
        number = type(like)(text)
    except ValueError:
        number = math.nan
    kind = "a whole number" if isinstance(like, int) else "a number"
    require(0 <= number < math.inf, f"{key} is {kind}, 0 or more, not {text!r}")
    return number


@dataclass(frozen=True, kw_only=True)
class Preset:
    name: str
    about: str
    corpus: str
    budget: Budget
    settings: Settings
