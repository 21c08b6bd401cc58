"""Counting a job's CUDA calls, which only the simulated GPU can do."""

from collections import Counter
from contextlib import contextmanager

import pytest


@contextmanager
def counting():
    """Gives a counter, which at the end has `launch`, `gemm`, `sync`, `replay`, `bytes_d2h` and their like."""
    simgpu = pytest.importorskip("simgpu", reason="only the simulated GPU counts its calls")
    counts, before = Counter(), simgpu.counts()
    yield counts
    counts.update(simgpu.counts() - before)
