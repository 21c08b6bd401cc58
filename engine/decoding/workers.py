"""One batch a core. A step of a small model is too short to share out, and ONNX Runtime lets go of the GIL for it."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain


def side_by_side(jobs: Sequence[Iterator[None]], workers: int) -> Iterator[None]:
    """Run the jobs to their ends, yielding whenever there is news. If the caller leaves, they stop where they yield."""
    return chain.from_iterable(jobs) if workers == 1 or len(jobs) < 2 else _on_threads(jobs, workers)


def finish(jobs: Sequence[Iterator[None]], workers: int) -> None:
    deque(side_by_side(jobs, workers), maxlen=0)


def _on_threads(jobs: Sequence[Iterator[None]], workers: int) -> Iterator[None]:
    from concurrent.futures import ThreadPoolExecutor

    def run(job: Iterator[None]) -> None:
        for _ in job:
            if left:
                break

    pool, left = ThreadPoolExecutor(workers), False
    try:
        yield from pool.map(run, jobs)
    finally:
        left = True
        pool.shutdown(cancel_futures=True)
