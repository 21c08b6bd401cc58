"""Making a run into a bundle that works anywhere."""

import shutil
from collections.abc import Callable
from pathlib import Path

from seqdeck.engine.config.classes import needed_by
from seqdeck.engine.errors import unknown
from seqdeck.engine.runs.run import Run
from seqdeck.engine.storage import appearing, require_free
from seqdeck.engine.tasks import TASKS
from seqdeck.export.bundle.bundle import PRECISIONS, Bundle, Manifest


def export(run: Run, out: Path, precision: str, note: Callable[[str], None] = lambda text: None) -> Manifest:
    """The card gets the score on the corpus's test part, if that needs no download."""
    if precision not in PRECISIONS:
        raise unknown("precision", precision, PRECISIONS)
    require_free(out)
    if run.spec.family and not needed_by(run.spec.settings) and precision == "fp32" and run.exported():
        bundle = Bundle.find(run.name).verified()  # without the user's class, its latest bundle can still be copied
        with appearing(out) as folder:
            for path in bundle.folder.iterdir():
                shutil.copyfile(path, folder / path.name)
        return bundle.manifest
    from seqdeck.export.graphs.exporting import export_run

    test = None
    if run.spec.corpus and (corpus := TASKS[run.spec.task].corpus(run.spec.corpus)).is_here:
        note(f"Exporting, and scoring on the test part of {corpus.name} for the model card.")
        test = corpus.load().test
    return export_run(run, out, precision=precision, test=test)
