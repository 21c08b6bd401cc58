"""How soon the app answers a key on a real terminal, empty and under load, and what it costs when idle.

python -m tests.benchmarks.responsiveness
"""

import select
import shutil
import statistics
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import psutil

from seqdeck.engine.config.settings import Budget
from seqdeck.engine.runs import events
from seqdeck.engine.training.checkpoints import load_last, save_last
from seqdeck.workflows.launch import resume
from tests.benchmarks.race import scratch
from tests.support.terminal import DOWN, F2, F3, F4, F5, LEFT, RIGHT, UP, Terminal, pasted
from tests.support.training import kill_all, look, tiny, train, until

PRESSES = 40
IDLE = 10  # seconds
KEYS = {  # what opens the view, and the keys that are then timed
    "Chat: a letter": ([F2], ["a", "\x7f"]),
    "Probe: the next token": ([F4], [RIGHT, LEFT]),
    "Runs: the next run": ([F5], [DOWN, UP]),
    "Train: a log scale": ([F5, "w", F3], ["l"]),
}


def make_runs(count, steps):
    """Copies of one real run. The newest has a history of that many steps, and a checkpoint at their end."""
    run = train(tiny("reverse", "--steps", 50, "--threads", 1), name="long", stop_at=20)
    for number in range(count - 1):
        copy = shutil.copytree(run.folder, run.folder.with_name(f"earlier-{number}"))
        spec = copy / "run.json"
        spec.write_text(spec.read_text().replace(run.spec.created, "2020-01-01T00:00:00+00:00"))
    last, log = run.history.steps[-1], run.folder / "events.jsonl"
    history = (replace(last, step=step, seconds=step / 100, loss=9 / step**0.3) for step in range(21, steps + 1))
    *before, ended = log.read_text().splitlines(keepends=True)
    log.write_text("".join([*before, *map(events.to_line, history), ended]))
    save_last(run, load_last(run) | {"position": (steps, 1.0, steps / 100)})


def settle(terminal, quiet):
    while terminal.read(quiet):
        pass


def latency(terminal, keys):
    """The median milliseconds from a key to the first byte of its answer."""
    times = []
    for key in islice(cycle(keys), PRESSES):
        settle(terminal, 0.08)
        began = time.perf_counter()
        terminal.press(key)
        assert select.select([terminal.process.child_fd], [], [], 10)[0]
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times)


def idle(terminal):
    settle(terminal, 0.6)
    process, sent, end = psutil.Process(terminal.process.pid), len(terminal.received), time.monotonic() + IDLE
    process.cpu_percent()
    while time.monotonic() < end:
        terminal.read(0.5)
    return f"{process.cpu_percent():.1f}%, {len(terminal.received) - sent} bytes"


def measure(*, runs, steps, turns, training):
    with scratch():
        make_runs(runs, steps)
        try:
            with Terminal(size=(120, 40)) as terminal:
                terminal.see("Try one", "CPU")
                terminal.press(pasted("\n".join(f"turn {number:04}" for number in range(turns))))
                terminal.see(f"turn {turns - 1:04}")
                terminal.press("\r")
                terminal.see(f"turn {turns - 1:04}"[::-1])
                if training:
                    resume("long", Budget(minutes=600))
                    until(lambda: look("long").history.step > steps)
                found = {}
                for name, (opening, keys) in KEYS.items():
                    for key in opening:
                        terminal.press(key)
                        time.sleep(2)
                    found[name] = latency(terminal, keys), idle(terminal)
                return found
        finally:
            kill_all(Path.cwd())


def main():
    empty = measure(runs=2, steps=50, turns=1, training=False)
    loaded = measure(runs=500, steps=100_000, turns=1000, training=True)
    print("| key | empty | loaded | ratio | idle, empty | idle, loaded |\n" + "| --- " * 6 + "|")
    for name in KEYS:
        (quick, quiet), (slow, busy) = empty[name], loaded[name]
        print(f"| {name} | {quick:.1f} ms | {slow:.1f} ms | {slow / quick:.2f} | {quiet} | {busy} |")


if __name__ == "__main__":
    main()
