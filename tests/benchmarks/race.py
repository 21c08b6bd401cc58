"""Timing two jobs by turns, so that whatever else the machine does falls on both."""

import compileall
import gc
import os
import tempfile
import time
from contextlib import chdir, contextmanager
from pathlib import Path

TURNS = 5


@contextmanager
def scratch():
    """An empty folder to work in, which is also the home of runs."""
    for folder in (
        "seqdeck",
        "engine",
        "export",
        "tui",
    ):  # as an install does, where Python is told to keep no bytecode
        compileall.compile_dir(Path(__file__).parents[2] / folder, quiet=1)
    if data := os.environ.get("SEQDECK_DATA"):
        os.environ["SEQDECK_DATA"] = str(Path(data).resolve())
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["SEQDECK_HOME"] = folder
        yield


def row(name, ours, peer, against, unit="ms"):
    return {"name": name, "ours": ours, "peer": peer, "ratio": peer / ours, "unit": unit, "against": against}


def milliseconds(job):
    gc.freeze()  # or a collection would charge the job for looking through the corpora
    began = time.perf_counter()
    job()
    return 1000 * (time.perf_counter() - began)


def race(name, ours, peer, against, *, units=1, turns=TURNS):
    """The best turn of each, for one of the `units` that a turn does."""
    times = [(milliseconds(ours), milliseconds(peer)) for _ in range(turns)]
    return row(name, *(min(side) / units for side in zip(*times, strict=True)), against)
