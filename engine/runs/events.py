"""The facts that a run records, one JSON object a line. Every display of a run is drawn from these."""

import json
from dataclasses import asdict, dataclass
from typing import Literal, cast, get_args

State = Literal["running", "stopped", "finished", "failed"]


@dataclass(frozen=True, kw_only=True)
class Launched:
    pid: int
    host: str


@dataclass(frozen=True, kw_only=True)
class Working:
    """Work other than training, such as a download; `share` is how much of it is done, where that is known."""

    what: str
    share: float | None = None


@dataclass(frozen=True, kw_only=True)
class Noted:
    text: str


@dataclass(frozen=True, kw_only=True)
class Read:
    """The data as it was understood. `lengths` are the least, median and most tokens in a row of training."""

    train: int
    valid: int
    lengths: list[int]
    examples: list[list[str]]
    data_hash: str = ""  # of the training and the validation examples


@dataclass(frozen=True, kw_only=True)
class Began:
    """Training begins from `step`. If that is not 0, whatever was emitted of later steps is void."""

    step: int
    weights: int  # the number of parameters
    train_examples: int
    valid_examples: int
    device: str
    gpu: str = ""  # its UUID, which means the same in every process
    hardware: str
    precision: str


@dataclass(frozen=True, kw_only=True)
class Stepped:
    """Training since the last such event. `loss` is in nats a token, without label smoothing."""

    step: int
    epoch: float
    seconds: float
    progress: float
    loss: float
    learning_rate: float
    gradient_norm: float
    tokens_per_second: float


@dataclass(frozen=True, kw_only=True)
class Validated:
    """`samples` hold `input`, `target` and `prediction`. `best` says that this is now the best checkpoint."""

    step: int
    seconds: float
    loss: float
    metrics: dict[str, float]
    samples: list[dict[str, str]]
    best: bool
    metric: str = ""  # the metric that decides that; if none is named, the task's usual one
    mixing: float = 1.0  # below 1, it is of weights that went only that share of the way from the base's


@dataclass(frozen=True, kw_only=True)
class Change:
    on: str
    metric: str
    before: float
    after: float


@dataclass(frozen=True, kw_only=True)
class FineTuned:
    """What the best checkpoint gained on the new data, and what became of its base's skill, if that could be seen."""

    step: int
    mixing: float
    gain: Change
    skill: Change | None


@dataclass(frozen=True, kw_only=True)
class Exported:
    step: int


@dataclass(frozen=True, kw_only=True)
class Ended:
    state: State
    message: str = ""


Event = Launched | Working | Noted | Read | Began | Stepped | Validated | FineTuned | Exported | Ended
STEP_PREFIX = b'{"event": "stepped"'
_KINDS = {kind.__name__.lower(): kind for kind in get_args(Event)}
_STORED_NAMES = {"metrics": "figures"}
_FIELD_NAMES = {stored: name for name, stored in _STORED_NAMES.items()}


def to_line(event: Event) -> str:
    fields = {_STORED_NAMES.get(name, name): value for name, value in asdict(event).items()}
    return json.dumps({"event": type(event).__name__.lower(), **fields}) + "\n"


def from_line(line: bytes | str) -> Event:
    fields = {_FIELD_NAMES.get(name, name): value for name, value in json.loads(line).items()}
    if fields["event"] == "finetuned":
        fields |= {name: fields[name] and Change(**fields[name]) for name in ("gain", "skill")}
    return cast(Event, _KINDS[fields.pop("event")](**fields))
