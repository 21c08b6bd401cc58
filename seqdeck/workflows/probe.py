"""A loaded bundle as something to probe."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seqdeck.engine.errors import SeqdeckError, damaged
from seqdeck.engine.probing.question import Subject
from seqdeck.engine.runs.run import Run
from seqdeck.export.bundle.bundle import CARD, WEIGHTS, Bundle

if TYPE_CHECKING:
    from seqdeck.engine.probing.inside.anatomy import Anatomy
    from seqdeck.export.runtime.loading import Loaded


def subject_of(loaded: "Loaded", threads: int | None = None) -> Subject:
    """Keep it while the model is in use: it holds the PyTorch network, once a view has needed that."""
    lock = threading.Lock()
    kept: list[Anatomy] = []

    def anatomy() -> "Anatomy":
        with lock:
            if not kept:
                kept.append(_anatomy(loaded, threads))
        return kept[0]

    folder = loaded.bundle.folder
    run = Run.find(folder.parent.parent.name) if folder.parent.name == "bundles" else None
    return Subject(loaded.model, anatomy, partial(_described, loaded.bundle), run)


def ablated(subject: Subject, heads: Sequence[Sequence[int]], kind: str | None = None) -> Subject:
    """The model without those heads, each a layer and a head from 1."""
    from seqdeck.engine.probing.inside import ablation

    return ablation.ablated(subject, heads, kind)


def read_items(
    path: Path | None, columns: str | None, encoding: str | None, note: Callable[[str], None]
) -> Iterator[tuple[str, str | None]]:
    """The inputs in a file or on standard input, each with its target if the columns name one."""
    from seqdeck.engine.data.columns import Columns
    from seqdeck.engine.data.inputs import read_inputs
    from seqdeck.engine.data.sets import read_examples

    if columns and Columns.parse(columns).target:
        pairs = read_examples("translate", [path or "/dev/stdin"], columns, encoding)
        for line in pairs.notes:
            note(line)
        yield from ((pair.source, pair.target) for pair in pairs.examples)
        return
    for batch in read_inputs(path, columns, encoding, note, keep_words=False):
        assert isinstance(batch, list)
        yield from ((line, None) for line in batch if line.strip())


def _anatomy(loaded: "Loaded", threads: int | None) -> "Anatomy":
    from seqdeck.engine.probing.inside import anatomy_of
    from seqdeck.export.graphs.weights import restore

    _check_is_there(loaded.bundle)
    return anatomy_of(restore(loaded.bundle.folder, loaded.model.settings, loaded.model.tokenizer), threads)


def _check_is_there(bundle: Bundle) -> None:
    if not bundle.folder.exists():
        raise SeqdeckError("This model has gone, as a run's does when it finds a better one. Ask again.")


def _described(bundle: Bundle) -> dict[str, Any]:
    from safetensors import SafetensorError, safe_open

    _check_is_there(bundle)
    manifest, card = bundle.manifest, bundle.folder / CARD
    try:
        with safe_open(bundle.folder / WEIGHTS, "numpy") as stored:
            shapes = {name: stored.get_slice(name).get_shape() for name in stored.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise damaged(bundle.folder / WEIGHTS, error) from error
    return {
        "model": bundle.name,
        "task": manifest.task,
        "family": manifest.settings.model.family,
        "settings": asdict(manifest.settings.model),
        "parameters": manifest.weights,
        "precision": manifest.precision,
        "tensors": [
            {"name": name, "shape": shape, "parameters": math.prod(shape)}
            for name, shape in shapes.items()
            if name.removesuffix(".scale") == name or name.removesuffix(".scale") not in shapes
        ],
        "card": card.read_text(encoding="utf-8", errors="replace") if card.is_file() and not card.is_symlink() else "",
    }
