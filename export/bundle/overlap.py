"""Which of the inputs that a model is scored on stood in its training data, or in its base's."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqdeck.engine.data.examples import Example, fingerprints
from seqdeck.engine.errors import SeqdeckError, damaged
from seqdeck.engine.runs.run import ROWS, Run
from seqdeck.engine.text.typography import plain
from seqdeck.export.bundle.bundle import Bundle

SEEN = "seen.npz"
_BYTES = 5  # of a fingerprint that are compared: among a million sources, a chance match is one in a million
Hashes = NDArray[np.uint64]


class Seen(NamedTuple):
    hashes: Hashes  # sorted and distinct
    complete: bool = True  # whether all of the training data is among them
    public: bool = True  # whether they may travel in a bundle: a hash can confirm a guess at a private sentence

    def count(self, examples: Sequence[Example]) -> int:
        """How many of the examples have a source that was seen, as it is or in plain type."""
        forms = examples, [Example(plain(example.source)) for example in examples]
        wanted = _short(np.stack(list(map(fingerprints, forms))))
        found = self.hashes.searchsorted(wanted, "right") > self.hashes.searchsorted(wanted)
        return int(found.any(axis=0).sum())

    def save(self, folder: Path) -> None:
        """As gaps, a row for each of their bytes, which compress to about three bytes a source."""
        gaps = np.diff(self.hashes, prepend=np.uint64(0)).astype("<u8")
        np.savez_compressed(folder / SEEN, gaps=gaps.view(np.uint8).reshape(-1, 8).T[:_BYTES].copy())


_UNKNOWN = Seen(np.empty(0, np.uint64), complete=False, public=False)


def _short(hashes: Hashes) -> Hashes:
    return hashes & np.uint64((1 << 8 * _BYTES) - 1)


def _array(path: Path, name: str) -> Hashes:
    try:
        with np.load(path) as file:
            return np.asarray(file[name], np.uint64)
    except (OSError, ValueError, LookupError, EOFError, zipfile.BadZipFile) as error:
        raise damaged(path, error) from error


def seen_in(examples: Sequence[Example]) -> Seen:
    return Seen(np.unique(_short(fingerprints(examples))))


def seen_by_run(run: Run, descendants: tuple[str, ...] = ()) -> Seen:
    own, base = _short(_array(run.folder / ROWS, "seen")), Seen(np.empty(0, np.uint64))
    if run.spec.base:
        try:  # the base may have gone, or have been replaced by a run that was fine-tuned from this one
            cyclic = run.spec.base in descendants
            base = _UNKNOWN if cyclic else seen_by(Bundle.find(run.spec.base), (*descendants, run.name))
        except SeqdeckError:
            base = _UNKNOWN
    return Seen(np.union1d(own, base.hashes), base.complete, base.public and run.spec.corpus is not None)


def seen_by(bundle: Bundle, descendants: tuple[str, ...] = ()) -> Seen:
    manifest = bundle.manifest
    if SEEN in manifest.files:
        rows = _array(bundle.folder / SEEN, "gaps")
        return Seen(sum(row << np.uint64(8 * index) for index, row in enumerate(rows)).cumsum())  # type: ignore[union-attr]
    for run in Run.all():
        if bundle.folder.parent == run.bundles or (manifest.run and manifest.run == run_id(run)):
            return seen_by_run(run, descendants)
    if manifest.corpus and (corpus := bundle.task.corpus(manifest.corpus)).is_here:
        return seen_in(corpus.load().train)._replace(complete="--from" not in manifest.command)
    return _UNKNOWN


def run_id(run: Run) -> str:
    """What tells a run from every other, and says nothing of it."""
    try:
        return f"{fingerprints([Example(f'{run.name} {run.spec.created}')])[0]:016x}"
    except SeqdeckError:
        return ""
