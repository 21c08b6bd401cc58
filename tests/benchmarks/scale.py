"""Time and peak memory as the job grows tenfold: training on Multi30k's size, and piping lines through each task.

python -m tests.benchmarks.scale
"""

import random
import subprocess
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import psutil

from seqdeck.engine.tasks import TASKS
from seqdeck.tui.terminal.train_arguments import start
from tests.benchmarks.race import scratch
from tests.support.commands import SEQDECK
from tests.support.training import look


def training(pairs, times):
    """One epoch of the tiny preset, so that the data's share of the cost shows. Each copy's sentences are new."""
    path, numbers = Path(f"{times}.tsv"), random.Random(0)
    tagged = ((numbers.randrange(10**4), pair) for pair in pairs * times)
    lines = (f"{tag} {' '.join(pair.source.split())}\t{tag} {pair.target}\n" for tag, pair in tagged)
    path.write_text("".join(lines), encoding="utf-8")
    began, peak = time.perf_counter(), 0
    run = start(["translate", "--preset=tiny", "--data", str(path), "--epochs=1", "--set=batch_tokens=4000"])
    process = psutil.Process(look(run.name).history.launched.pid)
    with suppress(psutil.NoSuchProcess):
        while True:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)
    assert look(run.name).history.state == "finished"
    return time.perf_counter() - began, peak


def piping(task, texts, count):
    Path("in.txt").write_text("".join(f"{text}\n" for text in islice(cycle(texts), count)), encoding="utf-8")
    began, peak = time.perf_counter(), 0
    with Path("in.txt").open("rb") as source, Path("out.txt").open("wb") as out:
        words = [SEQDECK, task, *["--max-tokens=8"] * (task == "continue")]
        process = psutil.Popen(words, stdin=source, stdout=out, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
    assert Path("out.txt").read_bytes().count(b"\n") == count
    return time.perf_counter() - began, peak


def row(name, size, measured):
    (small, small_peak), (large, large_peak) = measured
    peaks = f"{small_peak / 1e6:,.0f} MB | {large_peak / 1e6:,.0f} MB"
    print(f"| {name} | {size} | {small:.1f} s | {large:.1f} s | {peaks} |", flush=True)


def main():
    corpora = {"reverse": "wordnet", "translate": "multi30k", "continue": "arxiv", "tag": "brown"}
    examples = {task: TASKS[task].corpus(corpus).load().train for task, corpus in corpora.items()}
    with scratch():
        print("| job | size | time | at ten times | peak memory | at ten times |\n" + "| --- " * 6 + "|")
        pairs = examples["translate"]
        row("training", f"{len(pairs):,} pairs", [training(pairs, times) for times in (1, 10)])
        for task, found in examples.items():
            texts = [TASKS[task].question(example)[0] for example in random.Random(0).sample(found, 10_000)]
            row(f"`seqdeck {task}`", "10,000 lines", [piping(task, texts, count) for count in (10_000, 100_000)])


if __name__ == "__main__":
    main()
