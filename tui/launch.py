"""Starting a training process. It outlives whatever started it, and speaks only through its run folder."""

import json
import os
import subprocess
import sys
import threading
import time
from dataclasses import asdict

from engine.errors import SeqdeckError
from engine.runs import Run, Spec
from tui.printing import say

# Left alone, glibc hands each step's tensors back to the kernel and faults them in again, at a tenth of the time.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(2**30), "MALLOC_MMAP_THRESHOLD_": str(2**28)}


def launch(spec: Spec, name: str | None, *, overwrite: bool = False) -> Run:
    """Returns once the process holds the run."""
    run = Run.claim(name, task=spec.task, overwrite=overwrite)
    with run.log.open("wb") as log:
        process = subprocess.Popen(
            # -P keeps the working folder off the import path, where a user's engine.py would shadow ours.
            [sys.executable, "-P", "-m", "tui.worker", run.name, json.dumps(asdict(spec))],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=_KEEP_MEMORY | dict(os.environ),
            start_new_session=True,
        )
    threading.Thread(target=process.wait, daemon=True).start()  # leaves no zombie under a long-lived app
    while not run.exists:
        if process.returncode is not None and not run.exists:
            raise SeqdeckError(f"The training process did not start. Its log is {run.log}")
        time.sleep(0.01)
    return run


def tell_of_live_runs() -> None:
    for run in Run.all():
        if run.is_live:
            say(f"{run.name} trains on. Come back with `seqdeck` or `seqdeck watch {run.name}`.")
