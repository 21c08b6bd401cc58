"""The run folder: the only channel between a training process and everything that shows it."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Self

from seqdeck.engine.errors import SeqdeckError, UsageError, damaged
from seqdeck.engine.runs import events, liveness
from seqdeck.engine.runs.history import History
from seqdeck.engine.runs.spec import Spec
from seqdeck.engine.storage import (
    check_format,
    discard,
    home,
    make_private,
    private_folder,
    reading,
    write_bytes,
    write_json,
)

FORMAT = 2
ROWS = "rows.npz"
_NAME = re.compile(r"\w[\w.+-]{0,63}")
_RESERVE = 1 << 16  # bytes set aside, so that a run can still say how it ended when the disk is full


def is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


class Run:
    def __init__(self, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise UsageError(f"{name!r} cannot name a run. Use up to 64 letters, digits, dots, dashes and underscores.")
        self.name = name
        self.folder = home() / "runs" / name
        self.best = self.folder / "best.safetensors"
        self.last = self.folder / "last.pt"
        self.bundles = self.folder / "bundles"
        self.log = self.folder / "log.txt"
        self.config = self.folder / "config.toml"
        self._spec = self.folder / "run.json"
        self._events = self.folder / "events.jsonl"
        self._reserve = self.folder / "reserve"
        self._stop = self.folder / "stop"
        self._replaces = self.folder / "replaces"
        self._read_to, self._first_line = 0, b""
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
        aside = None
        if run.folder.exists():
            has_trained = run._has_trained()
            if overwrite and has_trained:
                aside = next(one for n in count(1) if not (one := cls(f"{name[:50]}.replaced-{n}")).folder.exists())
                run.folder.rename(aside.folder)
            elif overwrite or (run.log.exists() and not has_trained):
                run.delete()  # it ended before its first checkpoint, and so holds nothing to lose
        if not run._make_folder():
            raise SeqdeckError(f"There is a run {name} already. Choose another name, add --overwrite, or resume it.")
        if aside:
            write_bytes(run._replaces, aside.name.encode(), private=True)
        return run

    def _has_trained(self) -> bool:
        """Whether it may hold weights. Its events are asked too, since a checkpoint may have been renamed."""
        if any(path.suffix in (".safetensors", ".pt", ".onnx") for path in self.folder.rglob("*")):
            return True
        try:
            return any(isinstance(event, events.Validated) for event in Run(self.name).read_on())
        except SeqdeckError:
            return True

    @property
    def replaced(self) -> "Run | None":
        """The run that had this name. It is kept under another until this one has begun to train."""
        name = self._replaces.read_text(encoding="utf-8") if self._replaces.exists() else ""
        return Run.find(name) if name.startswith(f"{self.name[:50]}.replaced-") else None

    def drop_replaced(self) -> None:
        if replaced := self.replaced:
            replaced.delete()
        self._replaces.unlink(missing_ok=True)

    def _make_folder(self) -> bool:
        private_folder(self.folder.parent)
        try:
            self.folder.mkdir(0o700)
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
        """Be the run's one writer, clearing away what a killed one left half done."""
        with liveness.living(self.folder):
            write_json(self._spec, {"format": FORMAT, **asdict(spec)})
            self._stop.unlink(missing_ok=True)
            self._reserve.write_bytes(bytes(_RESERVE))
            for draft in (*self.folder.glob(".*.part"), *self.bundles.glob(".*.part")):
                discard(draft)
            make_private(self.folder)
            self.read_on()
            yield

    @property
    def is_live(self) -> bool:
        return liveness.is_live(self.folder)

    def append(self, event: events.Event) -> None:
        if isinstance(event, events.Ended):
            self._reserve.unlink(missing_ok=True)
        line = events.to_line(event).encode()
        with self._events.open("ab") as file:
            file.truncate(self._read_to)  # a kill or a full disk may have left half a line
            file.write(line)
        self._read_to += len(line)
        self.history.add(event)

    def refresh(self, *, every_step: bool = True) -> list[events.Event]:
        """Bring `history` up to date and return what is new. A writer that vanished is given the end it lacks."""
        live = self.is_live  # asked first: a writer's last event comes before it lets go of the run
        news = self.read_on(every_step=every_step)
        if any(isinstance(event, events.Launched) for event in news):
            self.__dict__.pop("spec", None)  # a resume may have changed the budget
            if not live and not self.history.ended:  # it may have begun since the question was asked
                return news + self.refresh(every_step=every_step)
        if not live and not self.history.ended:
            cause = "The training process was killed; if not by a person, then likely for want of memory."
            news.append(events.Ended(state="failed", message=cause))
            self.history.add(news[-1])
        return news

    def delete(self) -> None:
        if self.is_live:
            raise SeqdeckError(f"The run {self.name} is training now. `seqdeck stop {self.name}` stops it.")
        self._spec.unlink(missing_ok=True)  # first, so that half a run is never listed
        self.folder.unlink() if self.folder.is_symlink() else shutil.rmtree(self.folder)

    def read_on(self, *, every_step: bool = True) -> list[events.Event]:
        """Add to `history` the events that are new in the folder, and return them.

        Without `every_step`, only the last of a row of steps is parsed, which is all that a list of runs shows.
        """
        if not self._events.exists():
            return []
        with self._events.open("rb") as file:
            if file.read(len(self._first_line)) != self._first_line:  # another run has taken the name
                self._read_to, self._first_line, self.history = 0, b"", History()
            file.seek(self._read_to)
            whole = b"".join(file.read().rpartition(b"\n")[:2])  # the last line may be half written, and still growing
        lines = whole.splitlines(keepends=True)
        if lines and not self._read_to:
            self._first_line = lines[0]
        self._read_to += len(whole)
        if not every_step:
            is_step = [line.startswith(events.STEP_PREFIX) for line in lines]
            lines = [line for line, *pair in zip(lines, is_step, [*is_step[1:], False], strict=False) if not all(pair)]
        try:
            news = [events.from_line(line) for line in lines]
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise damaged(self._events, error) from error
        for event in news:
            self.history.add(event)
        return news

    def ask_to_stop(self) -> None:
        self._stop.touch(0o600)

    @property
    def asked_to_stop(self) -> bool:
        return self._stop.exists()

    def exported(self) -> list[Path]:
        """The run's bundles, each named for its step, the best one last."""
        found = (path for path in self.bundles.glob("*") if path.name.isdecimal())
        return sorted(found, key=lambda path: int(path.name))
