"""Training runs for tests, in the test's own process where it can be, since PyTorch is slow to import."""

import json
import os
import signal
import time
from argparse import ArgumentParser
from contextlib import suppress
from itertools import count
from pathlib import Path
from unittest.mock import patch

from seqdeck.engine.runs import liveness
from seqdeck.engine.runs.events import Launched
from seqdeck.engine.runs.run import Run
from seqdeck.tui.terminal import train_arguments
from seqdeck.workflows.worker import Worker
from tests.support.toy import toy_file


def tiny(task, *words):
    """The words after `seqdeck train` for the tiny preset on toy data."""
    return [task, "--preset", "tiny", "--data", toy_file(task), *map(str, words)]


def sets(**settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


def train(words, *, name="run", stop_at=None):
    train_arguments.arguments(parser := ArgumentParser())
    spec = train_arguments.spec_from(parser.parse_args(["--device", "cpu", *map(str, words)]))
    return work(Run.claim(name, task=spec.task), spec, stop_at=stop_at)


def work(run, spec, *, stop_at=None):
    """Be the run's training process, and ask it to stop after `stop_at` more steps."""
    from seqdeck.engine.training import loop

    steps, real = count(1), loop.train

    def train_until_asked(run, emit, _, *rest, **more):
        return real(run, emit, lambda: next(steps) == stop_at, *rest, **more)

    with patch.object(loop, "train", train_until_asked), run.writing(spec):
        run.append(Launched(pid=os.getpid(), host="here"))
        run.append(Worker(run).work())
    return look(run.name)


def resumed(run, **how):
    return work(Run(run.name), run.spec, **how)


def look(name):
    run = Run.open(name)
    run.refresh()
    return run


def weights(run):
    from seqdeck.engine.training.checkpoints import load_last

    return load_last(run)["weights"]


def same_weights(one, other):
    first, second = weights(one), weights(other)
    return first.keys() == second.keys() and all(first[name].equal(second[name]) for name in first)


def until(condition, patience=120):
    """Wait for something that another process does. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + patience
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return found


def kill_all(home):
    for events in Path(home).glob("runs/*/events.jsonl"):
        if liveness.is_live(events.parent):
            launches = [line for line in events.read_bytes().splitlines() if b'"event": "launched"' in line]
            if launches and (pid := json.loads(launches[-1])["pid"]) != os.getpid():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
