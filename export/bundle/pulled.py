"""Pulled models: where they are kept, and where each came from."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from seqdeck.engine.storage import home

HUB = "hf:"
PRETRAINED_PRESET = "pretrained"


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """What `pull` is asked for."""

    source: str  # hf:ORG/NAME[@REVISION], or a folder
    precision: str = "fp32"
    prefix: str = ""
    source_language: str = ""
    target_language: str = ""

    @property
    def command(self) -> str:
        words, plain = ["seqdeck", "pull", self.source], vars(Wanted(source=self.source))
        for name, value in vars(self).items():
            if value != plain[name]:
                words += [f"--{name.replace('_', '-')}", value]
        return shlex.join(words)


@dataclass(frozen=True)
class Origin:
    wanted: Wanted
    architecture: str
    commit: str  # none for a folder
    licence: str

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(Wanted(**stored["wanted"]), stored["architecture"], stored["commit"], stored["licence"])


def pulled_home() -> Path:
    return home() / "models"


def is_name(name: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.+-]{0,63}", name))


def default_name(source: str) -> str:
    """The last part of a repository's name, with its revision; or a folder's name."""
    name, _, revision = source.partition("@") if source.startswith(HUB) else (source, "", "")
    parts = filter(None, [Path(name.removeprefix(HUB)).name, revision[:12]])
    return re.sub(r"[^\w.+-]+", "-", "-".join(parts)).lstrip(".+-")[:60] or "model"


def pulled_names() -> list[str]:
    return sorted(path.parent.name for path in pulled_home().glob("[!.]*/manifest.json"))
