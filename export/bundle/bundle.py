"""A bundle: a self-contained folder with a manifest, graphs, weights, a tokenizer and a model card."""

import zlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from seqdeck.engine.config.settings import Settings
from seqdeck.engine.errors import SeqdeckError, unknown
from seqdeck.engine.runs.run import Run
from seqdeck.engine.storage import check_format, reading, write_json
from seqdeck.engine.tasks import TASKS, Task
from seqdeck.engine.tasks.doubt import Doubt
from seqdeck.engine.text.processing import Processing
from seqdeck.engine.tokenizers import Tokenizer, load_tokenizer
from seqdeck.export.bundle import migrations

FORMAT = 2
MANIFEST = "manifest.json"
WEIGHTS = "weights.safetensors"
CARD = "README.md"
PRECISIONS = ("fp32", "fp16", "int8")
PRETRAINED = Path(__file__).parents[1] / "pretrained"


@dataclass(frozen=True, kw_only=True)
class Manifest:
    task: str
    preset: str
    settings: Settings
    text: Processing  # what is done around the model
    holds: str  # what of the training text the tokenizer stores
    weights: int  # the number of parameters
    precision: str  # of the stored weights
    files: dict[str, int]  # all but the manifest and the card, each with its CRC-32
    step: int
    seconds: float  # of training, up to that step
    command: str
    hardware: str
    versions: dict[str, str]
    corpus: str | None
    credit: str
    scores: dict[str, dict[str, Any]]  # by what was scored
    parity: dict[str, Any]
    run: str = ""  # an id of the run that it was exported from
    doubt: Doubt = field(default_factory=Doubt)

    def save(self, folder: Path) -> None:
        write_json(folder / MANIFEST, {"format": FORMAT, **asdict(self)})


@dataclass(frozen=True)
class Bundle:
    name: str  # as the user calls it
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path, name: str | None = None) -> Self:
        path = folder / MANIFEST
        if not path.is_file():
            raise SeqdeckError(f"{folder} is not a seqdeck bundle: it has no {MANIFEST}.")
        with reading(path) as stored:
            check_format(path, found := stored.pop("format"), FORMAT)
            if found == 1:
                stored = migrations.from_format_1(stored, folder)
            nested = {"settings": Settings.from_dict(stored["settings"]), "text": Processing.from_dict(stored["text"])}
            manifest = Manifest(**stored | nested | {"doubt": Doubt.from_dict(stored.get("doubt", {}))})
            manifest = replace(manifest, files=dict(manifest.files), step=int(manifest.step))
            if manifest.task not in TASKS:
                raise SeqdeckError(f"{folder} is for the task {manifest.task!r}, which this seqdeck does not have.")
        return cls(name or folder.name, folder, manifest)

    @classmethod
    def find(cls, name: str) -> Self:
        """The model that ships for a task of that name, or else the best of a run, or else a folder."""
        if name in TASKS:
            return cls.open(PRETRAINED / name, name)
        if run := Run.find(name):
            if exported := run.exported():
                return cls.open(exported[-1], name)
            why = "Its first comes after a validation." if run.is_live else "`seqdeck runs` shows how it ended."
            raise SeqdeckError(f"The run {name} has no model to question. {why}")
        if name and (folder := Path(name).expanduser()).is_dir():
            return cls.open(folder.absolute(), name)
        raise unknown("model", name, model_names())

    def verified(self) -> Self:
        """Itself, if every file is as it was exported and none leads out of the folder."""
        for name, expected in self.manifest.files.items():
            path = self.folder / name
            if Path(name).name != name or path.resolve().parent != self.folder.resolve():
                raise SeqdeckError(f"The bundle {self.folder} is refused: {name!r} leads out of its folder.")
            if not path.is_file() or checksum(path) != expected:
                raise SeqdeckError(f"{path} is missing or damaged. Copy or export the bundle again.")
        return self

    def tokenizer(self) -> Tokenizer:
        return load_tokenizer(self.verified().folder, self.manifest.text)

    @property
    def task(self) -> Task:
        return TASKS[self.manifest.task]


def checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes())


def model_names() -> list[str]:
    """The shipped models, then the runs that can answer, the newest first."""
    return [*TASKS, *(run.name for run in reversed(Run.all()) if run.exported())]
