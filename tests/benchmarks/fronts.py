"""The rows of the inference benchmark that go through the installed command: a pipe, the REPL and the app."""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import psutil
import pyte

from seqdeck.engine.decoding.options import Options
from seqdeck.engine.storage import home
from seqdeck.engine.tasks import TASKS
from seqdeck.export.bundle.bundle import PRETRAINED
from tests.benchmarks import peer_pipe, peers
from tests.benchmarks.race import TURNS, milliseconds, race, row
from tests.support.commands import SEQDECK
from tests.support.models import shipped
from tests.support.terminal import Terminal

SIZE = (100, 40)
PROMPT = TASKS["continue"].example
FRONTS = {  # the words that open it, what shows when it is ready, and the library that it cannot do without
    "repl": (["repl"], "reverse>", "prompt_toolkit"),
    "app": ([], "Try one", "textual.app"),
}


def long_sample(model):
    """Options under which the model writes all of 200 tokens."""
    tries = (Options(seed=seed, max_tokens=200) for seed in range(100))
    return next(options for options in tries if model.task.answer(model, [PROMPT], options)[0].cut)


def run(words):
    subprocess.run(words, capture_output=True, check=True)


def importing(modules):
    return partial(run, [sys.executable, "-c", f"import {modules}"])


def peak_megabytes(words):
    with Path("in.txt").open("rb") as source:
        process, peak = psutil.Popen(words, stdin=source, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    return peak / 1e6


def piping(texts, threads):
    tokenizer = PRETRAINED / "translate" / "sentencepiece.model"
    ours = [SEQDECK, "translate", "--device=cpu", "--no-split", f"--threads={threads}"]
    theirs = [sys.executable, peer_pipe.__file__, peers.converted("translate", "cpu"), tokenizer, str(threads)]
    one = [SEQDECK, "translate", "--device=cpu", TASKS["translate"].example]
    yield race("cold-answer", partial(run, one), importing("onnxruntime"), "import onnxruntime", turns=20)
    for name, lines in (("one", texts[:1]), ("file", texts)):
        Path("in.txt").write_bytes(text := "".join(f"{line}\n" for line in lines).encode())
        jobs = (partial(subprocess.run, words, input=text, capture_output=True, check=True) for words in (ours, theirs))
        yield race(f"pipe-{name}", *jobs, "a script on CTranslate2")
        yield row(f"memory-{name}", peak_megabytes(ours), peak_megabytes(theirs), "a script on CTranslate2", "MB")


def shown_after(terminal, keys, *texts):
    """The milliseconds from the keys until each text is on screen, which is worked out afterwards, untimed."""
    screen = pyte.Screen(*SIZE)
    (stream := pyte.ByteStream(screen)).feed(terminal.received)
    arrivals, began = [], time.perf_counter()
    terminal.press(keys)
    while chunk := (terminal.receive if texts else terminal.read)(0.7):
        arrivals.append((1000 * (time.perf_counter() - began), chunk))
    found = {}
    for when, chunk in arrivals:
        stream.feed(chunk)
        shown = "".join("".join(screen.display).split())
        found = {text: when for text in texts if "".join(text.split()) in shown} | found
    return [found[text] for text in texts]


def opening(words, ready):
    began = time.perf_counter()
    with Terminal(*words, "--device=cpu", size=SIZE) as terminal:
        terminal.process.delayafterread = None
        terminal.process.expect_exact(ready)
        return 1000 * (time.perf_counter() - began)


def chatting(words, ready, options, first, last):
    with Terminal(*words, "--device=cpu", size=SIZE) as terminal:
        terminal.see(ready)
        for entry in ("/continue", f"/set seed {options.seed} max-tokens 200"):
            shown_after(terminal, f"{entry}\r")
        shown_after(terminal, PROMPT)
        times = shown_after(terminal, "\r", first, last)
    (home() / "preferences.json").unlink()  # or the next would open where this one left off
    return times


def rows(texts, threads):
    yield from piping(texts, threads)
    model = shipped("continue")
    [answer] = model.task.answer(model, [PROMPT], options := long_sample(model))
    first, last = PROMPT + next(filter(str.strip, answer.pieces)), answer.output[-40:]
    [engine] = peers.engines(peers.converted("continue", "cpu"), "cpu", 1)
    stream = partial(peers.streamed, engine, peers.pieces("continue"), PROMPT)
    theirs = [min(milliseconds(partial(list, stream(length))) for _ in range(TURNS)) for length in (2, 200)]
    for name, (words, ready, library) in FRONTS.items():
        modules = f"onnxruntime, {library}"
        turns = [(opening(words, ready), milliseconds(importing(modules))) for _ in range(TURNS)]
        yield row(f"{name}-ready", *map(min, zip(*turns, strict=True)), f"import {modules}")
        ours = zip(*(chatting(words, ready, options, first, last) for _ in range(3)), strict=True)
        for what, times, peer in zip(("first-token", "continue-one"), ours, theirs, strict=True):
            yield row(f"{name}-{what}", min(times), peer, "CTranslate2, with no screen")
