"""Tokenised data as it is kept: in a run, and for the next run that would only make the same again."""

import hashlib
import io
import json
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from seqdeck import engine
from seqdeck.engine.config.families import context_of
from seqdeck.engine.config.settings import FeatureTraining, SubwordTraining, Training
from seqdeck.engine.data.examples import Example
from seqdeck.engine.data.formats.archives import paths_in
from seqdeck.engine.data.ragged import PAD, Encoded, Ragged
from seqdeck.engine.errors import SeqdeckError, damaged
from seqdeck.engine.runs import events
from seqdeck.engine.runs.run import ROWS
from seqdeck.engine.runs.spec import Spec
from seqdeck.engine.storage import home, reading, write_bytes, write_json
from seqdeck.engine.tokenizers import Subwords, Tokenizer, load_tokenizer
from seqdeck.engine.training.batches import LONGEST_ROW

_VALID = "valid.json"
_RECEIPT = "prepared.json"


class Prepared(NamedTuple):
    """A run keeps all of this, so that it resumes and exports whatever becomes of the files that it read."""

    tokenizer: Tokenizer
    rows: Encoded
    seen: np.ndarray  # a fingerprint of each example in the training part
    valid: list[Example]
    sampled: Sequence[tuple[int, float]] = ()  # the last rows, in stretches: (how many, the share that an epoch reads)

    def of_epoch(self, settings: Training, seed: int, epoch: int) -> Encoded:
        """The rows that the epoch reads, with fresh noise in their sources if the settings ask for it."""
        source, random = self.rows.source, np.random.default_rng([seed, epoch, 1])
        if isinstance(settings, FeatureTraining) and settings.hiding:
            source = source.hidden(settings.hiding, random)
        splitting = settings.splitting if isinstance(settings, SubwordTraining) else 0.0
        if splitting and epoch >= settings.plain_epochs and isinstance(self.tokenizer, Subwords):
            source = source.split(self.tokenizer.halves, splitting, random)
        rows = self.rows._replace(source=source)
        if self.sampled:
            drawn = np.concatenate(
                [random.permutation(count) < max(1, round(count * share)) for count, share in self.sampled]
            )
            rows = rows.only(np.concatenate([np.ones(len(rows.lengths) - len(drawn), bool), drawn]))
        return rows if rows.lengths.min() <= LONGEST_ROW else self.rows

    def save(self, folder: Path, key: str, emitted: Sequence[events.Event]) -> None:
        """`emitted` has the events from preparing it. The receipt goes last, to vouch for the rest."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _RECEIPT).unlink(missing_ok=True)
        self.tokenizer.save(folder)
        write_json(folder / _VALID, self.valid, indent=None)
        sides = self.rows.source, self.rows.target, *self.rows.further
        arrays: dict[str, Any] = {"seen": self.seen, "first_is_fed": self.rows.first_is_fed}
        arrays["pads"] = [side.pad for side in sides]
        arrays["sampled"] = self.sampled
        for index, side in enumerate(sides):
            arrays[f"values_{index}"] = side.values.astype(np.min_scalar_type(side.values.max(initial=0)))
            arrays[f"lengths_{index}"] = side.lengths
        np.savez(content := io.BytesIO(), **arrays)
        write_bytes(folder / ROWS, content.getbuffer())
        write_json(folder / _RECEIPT, {"key": key, "told": list(map(events.to_line, emitted))})

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            with np.load(folder / ROWS) as file:
                pads = file["pads"].tolist() if "pads" in file else [PAD] * (len(file) // 2 - 1)  # format 1 has none
                sides = [Ragged(file[f"values_{at}"], file[f"lengths_{at}"], pad) for at, pad in enumerate(pads)]
                rows, seen = Encoded(sides[0], sides[1], tuple(sides[2:]), bool(file["first_is_fed"])), file["seen"]
                sampled = [(int(count), share) for count, share in file.get("sampled", ())]
        except (OSError, ValueError, LookupError, EOFError, zipfile.BadZipFile) as error:
            raise damaged(folder / ROWS, error) from error
        return cls(load_tokenizer(folder), rows, seen, validation_examples(folder), sampled)

    @classmethod
    def find(cls, key: str) -> tuple[Self, list[events.Event]] | None:
        for receipt in home().glob(f"*/*/{_RECEIPT}"):
            with suppress(SeqdeckError), reading(receipt) as stored:
                if stored["key"] == key:
                    found = cls.load(receipt.parent), list(map(events.from_line, stored["told"]))
                    if json.loads(receipt.read_bytes())["key"] == key:  # still: nothing replaced it meanwhile
                        return found
        return None


def validation_examples(folder: Path) -> list[Example]:
    with reading(folder / _VALID) as stored:
        return [Example(*example) for example in stored]


def cache_folder(spec: Spec) -> Path:
    """Where a public corpus stays when its runs are gone. Nothing of a user's own files is kept outside a run."""
    return home() / "cache" / f"{spec.corpus}-{spec.settings.tokens}"


def key_of(spec: Spec) -> str:
    """A hash of all that the prepared data depends on: the settings, the user's files, and the code that reads them."""
    settings, root = spec.settings, Path(engine.__file__).parent
    asked: list[object] = [
        spec.task,
        spec.corpus,
        spec.data,
        spec.weights,
        spec.valid,
        settings.tokens,
        dict(settings.tokenizer),
    ]
    files = [path for named in spec.files for path in paths_in(named)]
    asked += [spec.columns, spec.encoding, spec.layout, list(map(str, files))]
    context = context_of(settings.model)
    digest = hashlib.sha256(json.dumps([*asked, context, settings.training.valid_examples]).encode())
    code = [path for part in ("data", "tasks", "text", "tokenizers") for path in sorted((root / part).rglob("*.py"))]
    for path in (*code, root / "training/preparation.py", root / "training/splits.py", *files):
        with suppress(OSError), path.open("rb") as file:  # reading it as data will say what is wrong
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
