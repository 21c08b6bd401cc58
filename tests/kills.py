"""Kill training at random moments, and check that each run resumes to the weights of an unbroken one.

python -m tests.kills [--kills 50] [--seed 0]
"""

import argparse
import os
import random
import signal
import tempfile
import time
from contextlib import suppress

from engine.data.tokenizers import load_tokenizer
from engine.settings import Budget
from engine.training.checkpoints import load_best, load_last
from export.bundle import Bundle
from export.runtime.loading import load
from tests.support.training import look, same_weights, sets, tiny, until
from tui.launch import resume
from tui.train_arguments import start


def _begin(name):
    """Batches of two rows and dropout make every step depend on the position; validations make much to write."""
    settings = sets(dropout=0.2, batch_tokens=20, validations=30)
    return start(tiny("reverse", "--name", name, "--steps", 120, "--device", "cpu", "--threads", 1, *settings))


def _ended(name):
    return until(lambda: (run := look(name)).history.ended and not run.is_live and run)


def _reading(name):
    until(lambda: look(name).history.read)
    return time.monotonic()


def survive(kills, seed):
    """Yield, for each kill, the last step that the run had told of. The moments run from its first write to its end."""
    began = _reading(_begin("unbroken").name)
    unbroken = _ended("unbroken")
    span, moments = time.monotonic() - began, random.Random(seed)
    for number in range(kills):
        name = _begin(f"killed-{number}").name
        _reading(name)
        time.sleep(moments.uniform(0, 0.9) * span)
        with suppress(ProcessLookupError):
            os.kill(look(name).history.launched.pid, signal.SIGKILL)
        run = _ended(name)
        step = run.history.step
        assert run.history.state == "failed" or step == 120
        assert load_last(run) is not None or step <= 4
        if run.best.exists():
            load_best(run, load_tokenizer(run.folder))
        if run.exported():
            load(Bundle.find(name), "cpu", 1)
        if run.history.state == "failed":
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
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SEQDECK_HOME"] = folder
        os.chdir(folder)
        for count, step in enumerate(survive(args.kills, args.seed), 1):
            print(f"{count}: killed after step {step}, and resumed to the same weights", flush=True)
