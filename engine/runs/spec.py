"""All that was asked of a run."""

import re
import shlex
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from seqdeck.engine.config.classes import short_name
from seqdeck.engine.config.settings import Budget, Settings


@dataclass(frozen=True, kw_only=True)
class Spec:
    """A run trains on `corpus`, or else on `data`, which holds the files of each `--data`."""

    task: str
    preset: str
    settings: Settings
    budget: Budget
    earlier: list[Budget] = field(default_factory=list)  # the budgets that it had before it was taken further
    corpus: str | None = None
    data: list[list[str]] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)  # how often an epoch reads each set; empty is once
    valid: list[list[str]] = field(default_factory=list)
    columns: str | None = None  # as `--columns` was typed
    encoding: str | None = None
    layout: str | None = None  # `--format`: `text` is running text, and `lines` a passage a line
    family: str | None = None  # where the user's class was found; only naming it again imports it
    metric: str | None = None  # what picks the best checkpoint, if the data is not left to decide
    base: str | None = None  # the model that it started from
    base_command: str = ""  # what trained the base, if that is a run
    base_credit: str = ""
    changes: list[str] = field(default_factory=list)
    chosen: list[str] = field(default_factory=list)  # what the default made of the data, in words
    sweep: str | None = None
    varied: dict[str, str] = field(default_factory=dict)  # its place in that sweep's grid
    tensorboard: str | None = None  # the folder in which it has one of its own
    seed: int = 0
    device: str = "auto"
    threads: int | None = None
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        nested: dict[str, Any] = {
            "settings": Settings.from_dict(stored["settings"]),
            "budget": Budget(**stored["budget"]),
            "earlier": [Budget(**budget) for budget in stored["earlier"]],
            "corpus": present_corpus(stored["corpus"]),
        }
        for role in ("data", "valid"):
            if stored[role] and isinstance(stored[role][0], str):  # format 1 has the files of one flag
                nested[role] = [stored[role]]
        return cls(**stored | nested)

    @property
    def files(self) -> list[Path]:
        """All of the user's files that the run reads."""
        return [Path(file) for files in (*self.data, *self.valid) for file in files]

    @property
    def command(self) -> str:
        return self.command_for(None)

    def command_for(self, name: str | None) -> str:
        """What trains this run, after its base. It names files without their folders, since model cards travel."""
        first, *later = [*self.earlier, self.budget]
        words = ["seqdeck", "train", self.task]
        words += ["--from", Path(self.base).name] if self.base else ["--preset", self.preset]
        words += ["--corpus", self.corpus] if self.corpus else []
        for flag, groups in (("--data", self.data), ("--valid", self.valid)):
            for files in groups:
                words += [flag, *(Path(file).name for file in files)]
        words += ["--weights", *(f"{weight:.12g}" for weight in self.weights)] if self.weights else []
        words += ["--columns", self.columns] if self.columns else []
        words += ["--encoding", self.encoding] if self.encoding else []
        words += ["--format", self.layout] if self.layout else []
        words += ["--family", short_name(self.family)] if self.family else []
        words += ["--metric", self.metric] if self.metric else []
        words += _flags(first) + [word for change in self.changes for word in ("--set", change)]
        words += ["--threads", str(self.threads)] if self.threads else []
        words += ["--seed", str(self.seed), *(["--name", name] if name else [])]
        commands = [words, *(["seqdeck", "resume", name or "RUN", *_flags(one)] for one in later)]
        return " && ".join(filter(None, [self.base_command, *map(shlex.join, commands)]))


def present_corpus(stored: str | None) -> str | None:
    """Format 1 may name `greetings`, which was drawn from `mixed` and had its test sets."""
    return "mixed" if stored == "greetings" else stored


def split_commands(line: str) -> list[str]:
    """The commands that `Spec.command` joined. An `&&` within quotes is part of a name."""
    return re.findall(r"""(?: && )?((?:'[^']*'|"[^"]*"|(?! && ).)+)""", line, re.DOTALL)


def _flags(budget: Budget) -> list[str]:
    if len(budget.limits) > 1:  # the preset's own
        return []
    return [word for name, limit in budget.limits.items() for word in (f"--{name}", f"{limit:.12g}")]
