"""Starting a training process. It outlives whatever started it, and speaks only through its run folder."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from seqdeck.engine import hardware
from seqdeck.engine.config import classes
from seqdeck.engine.config.settings import Budget
from seqdeck.engine.data.sets import read_sets
from seqdeck.engine.data.user_file import is_pipe
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.runs.events import Launched
from seqdeck.engine.runs.run import Run
from seqdeck.engine.runs.spec import Spec
from seqdeck.engine.storage import home
from seqdeck.engine.training.defaults import fitted
from seqdeck.workflows.train import require_class

# Left alone, glibc hands each step's tensors back to the kernel and faults them in again, at a tenth of the time.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(2**30), "MALLOC_MMAP_THRESHOLD_": str(2**28)}
# Nothing multiplies in NumPy, whose BLAS would start a spinning thread for every core at import.
_NO_BLAS_THREADS = {"OPENBLAS_NUM_THREADS": "1"}


def launch(spec: Spec, name: str | None, *, overwrite: bool = False, temporary: Sequence[str] = ()) -> Run:
    """Start a new run. Returns once its process holds it. It takes copies of those files that are `temporary`."""
    if overwrite:
        require_readable(spec)
    with _alone():
        run = Run.claim(name, task=spec.task, overwrite=overwrite)
        run.log.touch()
        _spawn(run, fitted(with_files_kept(spec, run.folder, temporary)))
    return Run(run.name)


def require_readable(spec: Spec) -> None:
    """An old run is not given up for files that cannot be read."""
    for files in (*spec.data, *spec.valid):
        if not any(is_pipe(Path(file)) for file in files):
            read_sets(spec.task, [files], spec.columns, spec.encoding, spec.layout)


def with_files_kept(spec: Spec, folder: Path, temporary: Sequence[str]) -> Spec:
    folder.mkdir(0o700, exist_ok=True)
    data = [_kept(folder, f"data-{number}", files, temporary) for number, files in enumerate(spec.data, 1)]
    valid = [_kept(folder, f"valid-{number}", files, temporary) for number, files in enumerate(spec.valid, 1)]
    return replace(spec, data=data, valid=valid)


def resume(name: str, budget: Budget, *, device: str | None = None, threads: int | None = None) -> Run:
    """Take a run up from its last checkpoint, to a new total if `budget` has one. Its past is read already."""
    with _alone():
        run = Run.open(name)
        run.refresh()
        if run.is_live:
            raise SeqdeckError(f"The run {name} is training already. `seqdeck watch {name}` follows it.")
        require_class(run.spec.settings, None)
        spec = replace(run.spec, device=device or run.spec.device, threads=threads or run.spec.threads)
        last = run.history.steps[-1] if run.history.steps else None
        if budget.limits and budget != spec.budget:
            if last and budget.progress(seconds=last.seconds, steps=last.step, epochs=last.epoch) >= 1:
                raise SeqdeckError(f"{name} has done {_done(run)}. Give a new total that is greater.")
            spec = replace(spec, budget=budget, earlier=[*spec.earlier, spec.budget])
        elif run.history.state == "finished":
            raise SeqdeckError(
                f"{name} has finished, after {_done(run)}. Go further with --minutes, --steps or --epochs."
            )
        _spawn(run, spec)
    return run


def _done(run: Run) -> str:
    last = run.history.steps[-1]
    return f"{last.seconds / 60:.1f} minutes, {last.step:,} steps and {last.epoch:.1f} epochs"


@contextmanager
def _alone() -> Iterator[None]:
    """Between claiming a run and its process taking hold, it would look abandoned to a second launch."""
    from filelock import FileLock

    home().mkdir(parents=True, exist_ok=True)
    with FileLock(home() / "launch.lock"):
        yield


def _kept(folder: Path, role: str, files: list[str], temporary: Sequence[str]) -> list[str]:
    """A pipe can be read only once, and only here, so what it holds goes into that folder."""
    kept = []
    for number, path in enumerate(map(Path, files), 1):
        if is_pipe(path) or str(path) in temporary:
            with path.open("rb") as pipe, (path := folder / f"{role}-{number}{path.suffix}").open("wb") as copy:
                shutil.copyfileobj(pipe, copy)
        kept.append(str(path))
    return kept


def _spawn(run: Run, spec: Spec) -> None:
    reader = Run(run.name)
    reader.read_on(every_step=False)
    with run.log.open("ab") as log:
        process = subprocess.Popen(
            # -P keeps the working folder off the import path, where a user's seqdeck.py would shadow ours.
            [
                sys.executable,
                "-P",
                "-m",
                "seqdeck.workflows.worker",
                run.name,
                json.dumps(asdict(spec)),
                *classes.needed_by(spec.settings),
            ],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=_KEEP_MEMORY | hardware.SHORT_SPIN | _NO_BLAS_THREADS | dict(os.environ),
            start_new_session=True,
        )
    threading.Thread(target=process.wait, daemon=True).start()  # leaves no zombie under a long-lived app
    while True:
        time.sleep(0.01)
        ended = process.returncode is not None
        # Not known by its pid: on Windows a venv's python.exe is a launcher, and the worker is its child.
        if any(isinstance(event, Launched) for event in reader.read_on()):
            return
        if ended:
            why = run.log.read_text(errors="replace").strip().rpartition("\n")[2] or "the disk may be full"
            raise SeqdeckError(f"The training process did not start: {why}")
