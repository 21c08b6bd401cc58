"""The run folder: the only channel between a training process and everything that shows it."""

import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, Self

from engine import events
from engine.errors import SeqdeckError, UsageError
from engine.history import History
from engine.settings import Budget, Settings
from engine.storage import check_format, home, reading, write_json

FORMAT = 1
_NAME = re.compile(r"\w[\w.+-]{0,63}")


@dataclass(frozen=True, kw_only=True)
class Spec:
    """All that was asked of a run. It trains on `corpus`, or else on the files in `data`."""

    task: str
    preset: str
    settings: Settings
    budget: Budget
    corpus: str | None = None
    data: list[str] = field(default_factory=list)
    valid: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    seed: int = 0
    device: str = "auto"
    threads: int | None = None
    created: str = ""

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        nested = {"settings": Settings.from_dict(stored["settings"]), "budget": Budget(**stored["budget"])}
        return cls(**stored | nested)

    @property
    def command(self) -> str:
        """The command that trains this run. It names files without their folders, since model cards travel."""
        words = ["seqdeck", "train", self.task, "--preset", self.preset]
        words += ["--corpus", self.corpus] if self.corpus else []
        for flag, files in (("--data", self.data), ("--valid", self.valid)):
            words += [flag, *(Path(file).name for file in files)] if files else []
        if len(self.budget.limits) == 1:  # two limits are the preset's own
            words += [word for name, limit in self.budget.limits.items() for word in (f"--{name}", f"{limit:.12g}")]
        words += [word for change in self.changes for word in ("--set", change)]
        words += ["--threads", str(self.threads)] if self.threads else []
        return shlex.join([*words, "--seed", str(self.seed)])


class Run:
    def __init__(self, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise UsageError(f"{name!r} cannot name a run. Use up to 64 letters, digits, dots, dashes and underscores.")
        self.name = name
        self.folder = home() / "runs" / name
        self.best = self.folder / "best.safetensors"
        self.last = self.folder / "last.pt"
        self.samples = self.folder / "samples.json"
        self.bundles = self.folder / "bundles"
        self.log = self.folder / "log.txt"
        self._spec = self.folder / "run.json"
        self._events = self.folder / "events.jsonl"
        self._lock = self.folder / "lock"
        self._stop = self.folder / "stop"
        self._read_to = 0
        self.history = History()

    @classmethod
    def all(cls) -> list[Self]:
        """Every run, the oldest first."""
        specs = sorted((home() / "runs").glob("*/run.json"), key=lambda path: path.stat().st_mtime)
        return [cls(path.parent.name) for path in specs if _NAME.fullmatch(path.parent.name)]

    @classmethod
    def find(cls, name: str) -> Self | None:
        return run if _NAME.fullmatch(name) and (run := cls(name)).exists else None

    @classmethod
    def open(cls, name: str) -> Self:
        if run := cls.find(name):
            return run
        raise SeqdeckError(f"There is no run {name!r}. `seqdeck runs` lists them.")

    @classmethod
    def claim(cls, name: str | None, *, task: str, overwrite: bool = False) -> Self:
        """Make the empty folder of a new run. Without a name it is the first free one of TASK-1, TASK-2 and so on."""
        if name is None:
            return next(run for number in count(1) if (run := cls(f"{task}-{number}"))._make_folder())
        run = cls(name)
        if run.is_live:
            raise SeqdeckError(f"The run {name} is training now. Choose another name, or stop it first.")
        # A run that ended before its first checkpoint holds nothing to lose.
        if run.folder.exists() and (overwrite or (run.exists and not run.best.exists())):
            shutil.rmtree(run.folder)
        if not run._make_folder():
            raise SeqdeckError(f"There is a run {name} already. Choose another name, or add --overwrite.")
        return run

    def _make_folder(self) -> bool:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            self.folder.mkdir()
        except FileExistsError:
            return False
        return True

    @property
    def exists(self) -> bool:
        return self._spec.is_file()

    @cached_property
    def spec(self) -> Spec:
        with reading(self._spec) as stored:
            check_format(self._spec, stored.pop("format"), FORMAT)
            return Spec.from_dict(stored)

    @contextmanager
    def writing(self, spec: Spec) -> Iterator[None]:
        """Be the run's one writer. The lock dies with the process, which is how readers tell that a run is live."""
        from filelock import FileLock

        with FileLock(self._lock, timeout=10):
            write_json(self._spec, {"format": FORMAT, **asdict(spec)})
            yield

    @property
    def is_live(self) -> bool:
        from filelock import FileLock, Timeout

        if not self._lock.exists():
            return False
        try:
            # The short wait keeps two readers from taking each other for the writer.
            with FileLock(self._lock, timeout=0.02, poll_interval=0.005):
                return False
        except Timeout:
            return True

    def append(self, event: events.Event) -> None:
        with self._events.open("a", encoding="utf-8") as file:
            file.write(events.to_line(event))
        self.history.add(event)

    def refresh(self) -> list[events.Event]:
        """Bring `history` up to date and return what is new. A writer that vanished is given the end it lacks."""
        if self.history.ended:
            return []
        live = self.is_live  # asked first: a writer's last event comes before it lets go of the lock
        news = self._read_events()
        if not live and not any(isinstance(event, events.Ended) for event in news):
            news.append(events.Ended(state="failed", message=f"The training process was killed. Its log is {self.log}"))
        for event in news:
            self.history.add(event)
        return news

    def _read_events(self) -> list[events.Event]:
        if not self._events.exists():
            return []
        with self._events.open("rb") as file:
            file.seek(self._read_to)
            lines = [line for line in file if line.endswith(b"\n")]  # the last one may be half written
        self._read_to += sum(map(len, lines))
        try:
            return [events.from_line(line) for line in lines]
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise SeqdeckError(f"{self._events} is damaged ({error}).") from error

    def ask_to_stop(self) -> None:
        self._stop.touch()

    @property
    def asked_to_stop(self) -> bool:
        return self._stop.exists()

    def exported(self) -> list[Path]:
        """The run's bundles, each named for its step, the best one last."""
        return sorted(self.bundles.glob("[0-9]*"), key=lambda path: int(path.name))
