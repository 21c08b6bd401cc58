"""The wall time to a validation score, beside JoeyNMT and NLTK's perceptron.

python -m tests.benchmarks.training [TASK...] [--joeynmt PYTHON] [--json]
python -m tests.benchmarks.training [TASK...] --graphs    on a GPU: a step as a CUDA graph, beside an eager one

A learning rate's schedule is laid over a run's length, so seqdeck is given ever longer runs until one has the score.
Its time is that whole command's, on a corpus that it has tokenised before. `ratio` is the peer's time over ours.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import time

from seqdeck.engine.data.examples import words_and_tags
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.runs.run import Run
from seqdeck.engine.tasks import TASKS
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.runtime.loading import load
from tests.benchmarks import joey
from tests.benchmarks.race import row, scratch

BLEU = 30


def train(task, *words):
    """The seconds that it took."""
    if run := Run.find("run"):
        run.delete()
    began = time.monotonic()
    command = [sys.executable, "-m", "seqdeck", "train", task, "--name", "run", *map(str, words)]
    subprocess.run(command, stderr=subprocess.DEVNULL, check=True)
    return time.monotonic() - began


def score(task):
    """Of the run's best checkpoint, on the whole of the validation part."""
    bundle = Bundle.find("run")
    examples = task.corpus(bundle.manifest.corpus).load().valid
    return task.score(load(bundle, "cpu").model, examples, Options()).metrics[task.metric.name]


def soonest(name, task, wanted, peer_seconds, ratios, against):
    train(task.name, "--steps", 1)
    tries = []
    for ratio in ratios:
        seconds = train(task.name, "--minutes", (0.99 * peer_seconds / ratio - 1.2) / 60)  # it ends with an export
        tries.append((round(seconds, 1), found := score(task)))
        if found >= wanted if task.metric.higher_is_better else found <= wanted:
            break
    else:
        seconds = math.inf
    return row(name, seconds, peer_seconds, against, "s") | {"score": wanted, "tries": tries}


def beside_joey(python):
    seconds, _ = joey.seconds_to(BLEU, python)
    return soonest("translate-joeynmt", TASKS["translate"], BLEU, seconds, (20, 15, 10, 7, 5), "JoeyNMT")


def beside_nltk():
    from nltk.tag import PerceptronTagger

    splits, tagger = TASKS["tag"].corpus("brown").load(), PerceptronTagger(load=False)
    known, held_out = (list(map(words_and_tags, part)) for part in (splits.train, splits.valid))
    began = time.monotonic()
    tagger.train(known)
    seconds = time.monotonic() - began
    return soonest("tag-nltk", TASKS["tag"], tagger.accuracy(held_out), seconds, (5, 4, 3.5, 3, 2), "NLTK's perceptron")


def beside_eager_steps(name):
    """Milliseconds a step over the last part of a short run, by when most shapes have been captured and tried."""
    times = []
    for graphs in ("true", "false"):
        train(name, "--device", "cuda", "--steps", 500, "--set", f"cuda_graphs={graphs}", "--set", "validations=1")
        (run := Run("run")).read_on()
        *earlier, last = run.history.steps
        since = [one for one in earlier if one.step <= 300][-1:] or earlier[:1]
        seconds, step = (since[0].seconds, since[0].step) if since else (0, 0)
        times.append(1000 * (last.seconds - seconds) / (last.step - step))
    return row(f"{name}-step", *times, "an eager step")


def rows(args):
    if args.graphs:
        yield from map(beside_eager_steps, args.tasks or ["reverse", "translate"])
        return
    for name in args.tasks or TASKS:
        if name == "translate" and args.joeynmt:
            yield beside_joey(args.joeynmt)
        if name == "tag":
            yield beside_nltk()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help="default: all")
    parser.add_argument("--joeynmt", type=os.path.abspath, metavar="PYTHON", help="of an environment that has it")
    parser.add_argument("--graphs", action="store_true", help="only time steps on a GPU (of reverse and translate)")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    with scratch():
        found = rows(args)
        if args.json:
            print(json.dumps(list(found)))
        for one in found:
            line = "{name:20} to {score:.4f}: {ours:6.1f} {peer:6.1f} s {ratio:6.2f}  {against}; our runs: {tries}"
            if args.graphs:
                line = "{name:20} {ours:6.2f} {peer:6.2f} {unit} {ratio:6.2f}  {against}"
            print(line.format(**one), flush=True)


if __name__ == "__main__":
    main()
