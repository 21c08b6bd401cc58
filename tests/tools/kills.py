"""Kill training at random moments, and check that each run resumes to the weights of an unbroken one.

python -m tests.tools.kills [--kills 50] [--seed 0]
"""

import argparse
import os
import random
import signal
import time
from contextlib import suppress
from itertools import count, islice

from seqdeck.engine.config.settings import Budget
from seqdeck.engine.tokenizers import load_tokenizer
from seqdeck.engine.training.checkpoints import load_best, load_last
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.runtime.loading import load
from seqdeck.tui.terminal.train_arguments import start
from seqdeck.workflows.launch import resume
from tests.benchmarks.race import scratch
from tests.support.training import look, same_weights, sets, tiny, until


def _begin(name):
    """Batches of two rows and dropout make every step depend on the position; validations make much to write."""
    settings = sets(dropout=0.2, batch_tokens=20, validations=30)
    return start(tiny("reverse", "--name", name, "--steps", 120, "--device", "cpu", "--threads", 1, *settings))


def _ended(name):
    return until(lambda: (run := look(name)).history.ended and not run.is_live and run)


def _killed(name, moments):
    """Kill a run soon after a random one of its events, from the reading of its data to its last export."""
    run, events = _begin(name), 0
    wanted = moments.randrange(5, 70)
    while events < wanted and not run.history.ended:
        events += len(run.read_on())
        time.sleep(0.002)
    time.sleep(moments.uniform(0, 0.05))
    with suppress(ProcessLookupError):
        os.kill(run.history.launched.pid, signal.SIGKILL)
    return _ended(name)


def survive(kills, seed):
    """Yield, for each kill, the last step that the run had told of. A kill that came too late does not count."""
    unbroken, moments = _ended(_begin("unbroken").name), random.Random(seed)
    runs = (_killed(f"killed-{number}", moments) for number in count())
    for run in islice((run for run in runs if run.history.state != "finished"), kills):
        name, step = run.name, run.history.step
        assert "was killed" in run.history.ended.message
        assert load_last(run) is not None or step <= 4
        if run.best.exists():
            load_best(run, load_tokenizer(run.folder))
        if run.exported():
            load(Bundle.find(name), "cpu", 1)
        resume(name, Budget())
        run = _ended(name)
        assert run.history.state == "finished", run.history.ended
        assert same_weights(run, unbroken)
        assert Bundle.find(name).manifest.step == unbroken.history.best.step
        yield step


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with scratch():
        for number, step in enumerate(survive(args.kills, args.seed), 1):
            print(f"{number}: killed after step {step}, and resumed to the same weights", flush=True)
