"""A bundle: a self-contained folder with a manifest, graphs, weights, a tokenizer and a model card."""

import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from seqdeck.engine.config.settings import Settings
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.errors import SeqdeckError, unknown
from seqdeck.engine.runs.run import Run
from seqdeck.engine.storage import check_format, reading, write_json
from seqdeck.engine.tasks import TASKS, Task
from seqdeck.engine.tasks.doubt import Doubt
from seqdeck.engine.text.processing import Processing
from seqdeck.engine.tokenizers import Tokenizer, load_tokenizer
from seqdeck.export.bundle import migrations
from seqdeck.export.bundle.pulled import HUB, Origin, Wanted, default_name, pulled_home, pulled_names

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
    origin: Origin | None = None  # of a pulled model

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
            if origin := stored.get("origin"):
                manifest = replace(manifest, origin=Origin.from_dict(origin))
            manifest = replace(manifest, files=dict(manifest.files), step=int(manifest.step))
            if manifest.task not in TASKS:
                raise SeqdeckError(f"{folder} is for the task {manifest.task!r}, which this seqdeck does not have.")
        return cls(name or folder.name, folder, manifest)

    @classmethod
    def find(cls, name: str) -> Self:
        """The model that ships for a task of that name, or else the best of a run, a pulled model, or a folder."""
        if name in TASKS:
            return cls.open(PRETRAINED / name, name)
        if run := Run.find(name):
            if exported := run.exported():
                return cls.open(exported[-1], name)
            why = "Its first comes after a validation." if run.is_live else "`seqdeck runs` shows how it ended."
            raise SeqdeckError(f"The run {name} has no model to question. {why}")
        if name in pulled_names():
            return cls.open(pulled_home() / name, name)
        if name.startswith(HUB):
            if pulled := cls.pulled_from(name):
                return pulled
            raise SeqdeckError(f"{name} is not here yet. `seqdeck pull {name}` fetches it.")
        if name and (folder := Path(name).expanduser()).is_dir():
            return cls.open(folder.absolute(), name)
        raise unknown("model", name, model_names())

    @classmethod
    def pulled_from(cls, source: str) -> Self | None:
        """What a hub name stands for: the model that was pulled under no other name, or else with no options."""
        usual = default_name(source)
        for name in sorted(pulled_names(), key=lambda name: name != usual):
            with suppress(SeqdeckError):
                origin = (bundle := cls.open(pulled_home() / name)).manifest.origin
                if (
                    origin
                    and origin.wanted.source == source
                    and (name == usual or origin.wanted == Wanted(source=source))
                ):
                    return bundle
        return None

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

    @property
    def size(self) -> int:
        """In bytes."""
        return sum((self.folder / name).stat().st_size for name in self.manifest.files)

    def options(self, given: Options) -> Options:
        """With the model's own defaults filled in, if it has any."""
        return given.over(self.manifest.settings.model.search_defaults)


def checksum(path: Path) -> int:
    found = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            found = zlib.crc32(chunk, found)
    return found


def model_names() -> list[str]:
    """The shipped models, the pulled ones, and then the runs that can answer, the newest first."""
    return [*TASKS, *pulled_names(), *(run.name for run in reversed(Run.all()) if run.exported())]
